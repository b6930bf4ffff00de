import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useCommand } from '../shell/command.ts';

const { folder, run, start, write } = useCommand();
for (const name of ['good', 'bad', 'empty']) mkdirSync(join(folder, name));
write('sales.csv', 'region,total\nnorth,1\nsouth,2\nnorth,4\n');
write('good/q10.sql', "-- Totals; by region\nSELECT region, sum(total) FROM 'sales.csv' GROUP BY ALL;\n");
write('good/q2.sql', 'SELECT 1; FROM range(5) ORDER BY random()');
write('good/notes.txt', 'not SQL');
write('bad/drifts.sql', 'SELECT uuid()');
write('bad/fine.sql', 'SELECT 1');
write('bad/typo.sql', 'SELECT nothing');

describe('springbok bench', () => {
  it('runs every statement of a folder from each client, on a coordinator', async () => {
    const address = await start(['coordinator', '--port', '0', '--allow', folder]).address();
    const { status, stdout } = await run(['bench', 'good', '-i', address, '--runs', '2', '--clients', '3', '--json']);
    const summary = JSON.parse(stdout);
    expect(summary).toMatchObject({ runs: 2, clients: 3, completed: 18 });
    expect(summary.queries.map(({ name, rows, runsMs, failure }) => [name, rows, runsMs.length, failure])).toEqual([
      ['q2#1', 1, 6, null],
      ['q2#2', 5, 6, null],
      ['q10', 2, 6, null],
    ]);
    expect(status).toBe(0);
  });

  it('lists the queries that fail or whose answer changes, and times the rest', async () => {
    const { status, stdout, stderr } = await run(['bench', 'bad']);
    expect(stdout).toMatch(/first run ms \| median ms/);
    expect(stdout).toMatch(/fine +\| +1( \| +[\d.]+){4} \|/);
    expect(stdout).toMatch(/typo .* failed/);
    expect(stdout).toContain('3 queries from 1 client');
    expect(stderr).toMatch(/^ERROR: drifts: The answer differs between runs.*\nERROR: typo: .*nothing/s);
    expect(status).toBe(1);
  });

  it('refuses a folder without queries', async () => {
    const { status, stderr } = await run(['bench', 'empty']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('There is no query in empty')]);
  });
});
