import { type Edit, spliceEdits } from './edited-sql.ts';
import type { Token } from './lexer.ts';
import { PlacedError } from './placed-error.ts';

/** Our own SQL, or some of a statement's tokens. */
export type QueryPart = string | readonly Token[];

interface Piece {
  readonly text: string;
  /** Where the text is in the statement, if it is from there. */
  readonly origin?: number;
}

/** The kernel suggests names for one that it lacks, and the user can do nothing with those that we have added. */
const withoutOurColumns = (problem: string): string =>
  problem.replace(/\n(Candidate bindings: )(.*)/, (_, lead: string, list: string) => {
    const names = list.split(', ').filter((name) => !/springbok[ _]\w+"$/.test(name));
    return names.length > 0 ? `\n${lead}${names.join(', ')}` : '';
  });

/** A query that is put together from parts of a statement, in any order. `edits` apply to the statement's text. */
export class SplicedQuery {
  readonly sql: string;
  readonly #statement: string;
  readonly #pieces: readonly Piece[];

  constructor(statement: string, parts: readonly QueryPart[], edits: readonly Edit[] = []) {
    const piecesOf = (part: QueryPart): Piece[] => {
      if (typeof part === 'string') return [{ text: part }];
      const [start, end] = [part[0]?.start ?? 0, part.at(-1)?.end ?? 0];
      const within = edits.filter((edit) => edit.start >= start && edit.start < end && edit.end <= end);
      const shifted = within.map((edit) => ({ start: edit.start - start, end: edit.end - start, replacement: edit }));
      let origin = start;
      return spliceEdits(statement.slice(start, end), shifted).map((piece) => {
        if (typeof piece === 'string') return { text: piece, origin };
        origin = piece.end;
        return { text: piece.replacement };
      });
    };
    this.#statement = statement;
    this.#pieces = parts.flatMap(piecesOf);
    this.sql = this.#pieces.map(({ text }) => text).join('');
  }

  /** For `catch`: an error about this query is thrown as one about the statement. */
  readonly rethrow = (error: unknown): never => {
    if (!(error instanceof PlacedError) || error.sql !== this.sql) throw error;
    let [left, position] = [error.complaint.position, 0];
    for (const { text, origin } of this.#pieces) {
      if (origin !== undefined) position = origin + Math.min(left, text.length);
      left -= text.length;
      if (left < 0) break;
    }
    throw new PlacedError(this.#statement, {
      ...error.complaint,
      problem: withoutOurColumns(error.complaint.problem),
      position,
    });
  };
}
