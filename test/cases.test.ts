import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { succeeds } from '../base/concurrency.ts';
import { batchToArrays, type Session, SpringbokError, splitStatements } from '../coordinator/index.ts';
import { openWatched } from './hot/support.ts';

// Each folder has `query.sql`, `why.txt`, and either the output in `expected.csv` or, in `expected-error.txt`,
// lines that the error must hold. The inputs are byte-exact, with their line ends, empty files and hidden files.
// With `or-error.txt`, the file has two readings, and an error that holds its lines is right too.
// A query may write, so they run in a copy.
const root = mkdtempSync(join(tmpdir(), 'springbok-cases-'));
cpSync(join(import.meta.dirname, 'cases'), root, { recursive: true });
afterAll(() => rmSync(root, { recursive: true }));
const cases = readdirSync(root).filter((name) => !name.startsWith('.'));
const startDirectory = process.cwd();

function toField(value: string | null) {
  if (value === null) return 'NULL';
  return /[",\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value;
}

describe.each([
  ['embedded', 0],
  ['on two daemons', 2],
  ['hot', 0],
])('%s', (mode, daemons) => {
  let session: Session;
  let settle: () => Promise<unknown>;
  let rowsHot = 0;
  beforeAll(async () => {
    ({ session, settle } = await openWatched({ daemons }));
  });
  afterAll(async () => {
    process.chdir(startDirectory);
    await session.close();
  });

  async function run(script: string) {
    const lines: string[] = [];
    for (const sql of splitStatements(`${script}\n;`).complete) {
      for await (const event of session.execute(sql, { output: 'text' })) {
        if (event.kind === 'profile') rowsHot += event.profile.rowsHot;
        if (event.kind === 'batch') lines.push(...batchToArrays(event.batch).map((row) => `${row.map(toField)}\n`));
      }
    }
    return lines.join('');
  }

  test.each(cases)('%s', async (name) => {
    process.chdir(join(root, name));
    const [query, why] = ['query.sql', 'why.txt'].map((file) => readFileSync(file, 'utf8').trim());
    if (mode === 'hot' && existsSync('expected.csv') && !/\b(CREATE|COPY)\b/.test(query)) {
      const isRead = await succeeds(run(query).then(() => run(query)));
      await settle();
      rowsHot = 0;
      if (isRead && !/DESCRIBE|LIMIT/.test(query)) onTestFinished(() => expect(rowsHot).toBeGreaterThan(0));
    }
    const error = await run(query).catch((thrown) => thrown);
    const words = ['expected-error.txt', 'or-error.txt'].find((file) => existsSync(file));
    if (!words || (typeof error === 'string' && existsSync('expected.csv')))
      return expect(error, why).toBe(readFileSync('expected.csv', 'utf8'));

    expect(error, why).toBeInstanceOf(SpringbokError);
    // Neither an echo of the query nor this checkout's path may supply the words.
    const message = error.message.replaceAll(query, '').replaceAll(process.cwd(), '').toLowerCase();
    for (const line of readFileSync(words, 'utf8').trim().split('\n')) {
      expect(message, why).toContain(line.toLowerCase());
    }
  });
});
