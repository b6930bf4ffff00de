import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { batchToArrays, Session, SpringbokError, splitStatements } from '../coordinator/index.ts';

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
])('%s', (_, daemons) => {
  let session: Session;
  beforeAll(async () => {
    session = await Session.open({ daemons });
  });
  afterAll(async () => {
    process.chdir(startDirectory);
    await session.close();
  });

  async function run(script: string) {
    const lines: string[] = [];
    for (const sql of splitStatements(`${script}\n;`).complete) {
      for await (const event of session.execute(sql, { output: 'text' })) {
        if (event.kind === 'batch') lines.push(...batchToArrays(event.batch).map((row) => `${row.map(toField)}\n`));
      }
    }
    return lines.join('');
  }

  test.each(cases)('%s', async (name) => {
    process.chdir(join(root, name));
    const [query, why] = ['query.sql', 'why.txt'].map((file) => readFileSync(file, 'utf8').trim());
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
