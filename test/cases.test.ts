import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { batchToArrays, Session, SpringbokError, splitStatements } from '../coordinator/index.ts';

// Each folder has `query.sql`, `why.txt`, and either the output in `expected.csv` or, in `expected-error.txt`,
// lines that the error must hold. The inputs are byte-exact, with their line ends, empty files and hidden files.
const root = join(import.meta.dirname, 'cases');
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
    if (existsSync('expected.csv')) return expect(await run(query), why).toBe(readFileSync('expected.csv', 'utf8'));

    const error = await run(query).catch((thrown) => thrown);
    expect(error, why).toBeInstanceOf(SpringbokError);
    // Neither an echo of the query nor this checkout's path may supply the words.
    const message = error.message.replaceAll(query, '').replaceAll(process.cwd(), '').toLowerCase();
    for (const line of readFileSync('expected-error.txt', 'utf8').trim().split('\n')) {
      expect(message, why).toContain(line.toLowerCase());
    }
  });
});
