import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { type Answer, ask, difference, openBareDuckDb } from '../support/answers.ts';
import { withTables, writeSampleTables } from '../support/sample-tables.ts';

// A case is a block of a .sql file here: a comment line that names it, then a query. Its rows must be bare DuckDB's.
// Further comment lines: `-- ordered` (also in that order), `-- whole` (it may run unsplit), `-- error: text` (it must
// fail so), and `-- row: a | b`, once for each row, where DuckDB has no such answer.

const MODES = [
  { mode: 'embedded', daemons: 0, settings: {} },
  { mode: 'three daemons', daemons: 3, settings: {} },
  { mode: 'forced broadcast', daemons: 3, settings: { join_distribution: 'broadcast' } },
  { mode: 'forced shuffle', daemons: 3, settings: { join_distribution: 'shuffle' } },
  { mode: 'pushdown off', daemons: 3, settings: { pushdown: 'false', runtime_filters: 'false' } },
];

const folder = await writeSampleTables();
// With several threads, DuckDB itself feeds rows to `first` and `list` in no fixed order.
const duckdb = await openBareDuckDb({ threads: '1' });
const sessions = new Map<number, Session>();
const expectedAnswers = new Map<string, Answer>();

const cases = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.sql'))
  .flatMap((file) =>
    readFileSync(new URL(file, import.meta.url), 'utf8')
      .trim()
      .split(/\n\n+/)
      .map((block) => {
        const [title, ...notes] = [...block.matchAll(/^-- (.*)$/gm)].map(([, text]) => text);
        const notesOf = (key: string) =>
          notes.filter((note) => note.startsWith(key)).map((note) => note.slice(key.length));
        const sql = withTables(block.replace(/^-- .*\n/gm, ''), folder);
        const [ordered, whole] = [notes.includes('ordered'), notes.includes('whole')];
        return { name: `${file}: ${title}`, sql, ordered, whole, error: notesOf('error: ')[0], rows: notesOf('row: ') };
      }),
  );

afterAll(async () => {
  await Promise.all([...sessions.values()].map((session) => session.close()));
  duckdb.close();
  rmSync(folder, { recursive: true });
});

describe.each(MODES)('$mode', ({ daemons, settings }) => {
  let session: Session;
  beforeAll(async () => {
    session = sessions.get(daemons) ?? (await Session.open({ daemons, threads: 1 }));
    sessions.set(daemons, session);
    const all = { join_distribution: 'auto', pushdown: 'true', runtime_filters: 'true', ...settings };
    for (const [name, value] of Object.entries(all)) await ask(session, `SET ${name} = ${value}`);
  });

  it.each(cases.map((one) => [one.name, one] as const))('%s', async (_, { sql, ordered, whole, error, rows }) => {
    if (error) return expect(ask(session, sql)).rejects.toThrow(error);
    const actual = await ask(session, sql);
    expect(actual.profile.plan.join('\n').includes('the planner cannot split it')).toBe(whole);
    if (rows.length > 0)
      return expect(actual.rows.map((row) => row.map((value) => value ?? 'NULL').join(' | '))).toEqual(rows);
    const expected = expectedAnswers.get(sql) ?? (await duckdb.ask(sql));
    expectedAnswers.set(sql, expected);
    expect(difference(actual, expected, { ordered })).toBeUndefined();
  });
});
