import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { Session } from '../../coordinator/index.ts';
import { type Answer, ask, type BareDuckDb, difference } from '../support/answers.ts';
import { withTables } from '../support/sample-tables.ts';

// A case is a block of a .sql file here: a comment line that names it, then a query. Its rows must be bare DuckDB's.
// Further comment lines: `-- ordered` (also in that order), `-- whole` (it may run unsplit), `-- error: text` (it must
// fail so), and `-- row: a | b`, once for each row, where DuckDB has no such answer.

export const cases = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.sql'))
  .flatMap((file) =>
    readFileSync(new URL(file, import.meta.url), 'utf8')
      .trim()
      .split(/\n\n+/)
      .map((block) => {
        const [title, ...notes] = [...block.matchAll(/^-- (.*)$/gm)].map(([, text]) => text);
        const notesOf = (key: string) =>
          notes.filter((note) => note.startsWith(key)).map((note) => note.slice(key.length));
        const sql = block.replace(/^-- .*\n/gm, '');
        const [ordered, whole] = [notes.includes('ordered'), notes.includes('whole')];
        return { name: `${file}: ${title}`, sql, ordered, whole, error: notesOf('error: ')[0], rows: notesOf('row: ') };
      }),
  );

/** DuckDB reads the tables in `localFolder`, and the session those in `folder`. */
export function caseChecker(duckdb: BareDuckDb, localFolder: string, folder = localFolder) {
  const expectedAnswers = new Map<string, Answer>();
  return async (session: Session, { sql, ordered, whole, error, rows }: (typeof cases)[number]) => {
    if (error) return expect(ask(session, withTables(sql, folder))).rejects.toThrow(error);
    const actual = await ask(session, withTables(sql, folder));
    expect(actual.profile.plan.join('\n').includes('the planner cannot split it')).toBe(whole);
    if (rows.length > 0)
      return expect(actual.rows.map((row) => row.map((value) => value ?? 'NULL').join(' | '))).toEqual(rows);
    const expected = expectedAnswers.get(sql) ?? (await duckdb.ask(withTables(sql, localFolder)));
    expectedAnswers.set(sql, expected);
    expect(difference(actual, expected, { ordered })).toBeUndefined();
  };
}
