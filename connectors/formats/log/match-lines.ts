import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfCancelled } from '../../../kernel/index.ts';
import { LineFault } from '../delimited/syntax.ts';
import { badLine, excerpt, pastLimit } from '../text/errors.ts';
import { type LogLines, textOf } from './log-file.ts';
import { runWithin } from './time-limit.ts';

export interface LineRules {
  readonly matcher: RegExp;
  /** Follows "does not match" in an error. */
  readonly mismatch: (line: string) => string;
  readonly skipsMismatches: boolean;
  /** At the start of the file. */
  readonly headerLines: number;
}

/** Other work gets a turn at least this often, unless one line takes longer. */
const TURN_MS = 100;
const MAX_LINE_MS = 1000;
/** Matches that are kept for long make the collector copy them. */
const BATCH_LINES = 1024;

/** For each line of a batch its match, or null if it gives no row. */
export type Matches = ReadonlyArray<RegExpExecArray | null>;

/** Matches a block's lines. The work may be stopped at any point, so it changes nothing but by one `push` a line. */
function matchRest(texts: readonly string[], matches: Array<RegExpExecArray | null>, rules: LineRules): void {
  const { matcher, skipsMismatches } = rules;
  while (matches.length < texts.length) {
    const text = texts[matches.length] as string;
    const match = matcher.exec(text);
    if (!match && text !== '' && !skipsMismatches) throw new LineFault(`${excerpt(text)} ${rules.mismatch(text)}`);
    matches.push(match);
  }
}

/**
 * Gives the matches of a range's lines, while `lines.done` counts those before the batch. A pattern may backtrack for
 * ever, so it runs under a time limit.
 */
export async function* matchLines(lines: LogLines, rules: LineRules): AsyncGenerator<Matches> {
  const { file, range, context } = lines;
  const headerLines = range.start === 0 ? rules.headerLines : 0;
  for await (const block of lines.blocks()) {
    const all = textOf(block).slice(0, -1).split('\n');
    const skipped = all.splice(0, Math.max(0, headerLines - lines.done)).length;
    lines.done += skipped;
    for (let first = 0; first < all.length; first += BATCH_LINES) {
      const texts = all.slice(first, first + BATCH_LINES);
      const matches: Array<RegExpExecArray | null> = [];
      try {
        for (let limit = TURN_MS, before = 0; !runWithin(limit, () => matchRest(texts, matches, rules)); ) {
          const isStuck = matches.length === before;
          if (isStuck && limit === MAX_LINE_MS) throw new RangeError('Out of time');
          [limit, before] = [isStuck ? MAX_LINE_MS : TURN_MS, matches.length];
          await nextTurn();
          throwIfCancelled(context.signal);
        }
      } catch (error) {
        lines.done += matches.length;
        if (error instanceof LineFault) throw badLine(file.location, await lines.lineNumber(), error.message);
        // The engine throws these when it runs out of stack, and for a pattern too large to compile.
        if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
        const problem = `matching ${excerpt(texts[matches.length] ?? '')} takes more than the limit of ${MAX_LINE_MS / 1000} s, or too much memory. Leave the pattern fewer ways to match, as with [^ ]* in place of .*`;
        throw pastLimit(file.location, await lines.lineNumber(), problem);
      }
      yield matches;
      lines.done += matches.length;
    }
  }
  if (lines.done < headerLines && range.end < file.size) {
    throw badLine(file.location, 1, `its header is longer than ${range.end} bytes`);
  }
}
