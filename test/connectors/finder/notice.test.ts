import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../../../coordinator/index.ts';
import { useCommand } from '../../shell/command.ts';
import { workbook } from '../excel/workbooks.ts';

const { folder, run, write } = useCommand();
write('report.csv', 'Sales in May\n\nregion,units\nEast,4100\nWest,6237\nTotal,10337\n');
write('plain.csv', 'region,units\nEast,4100\n');
write('report.xlsx', workbook([['Sales in May'], [], ['region', 'units'], ['East', 4100], [], ['Source: the ledger']]));

test('the shell names the skipped lines on standard error, once for each statement', async () => {
  const sum = "SELECT sum(a.units) FROM 'report.csv' a JOIN 'report.csv' b USING (region);";
  const { stdout, stderr } = await run(['--memory', '512MB', '-B', '-q', `${sum} ${sum} FROM 'plain.csv'`]);
  expect(stdout).toBe('10337\n10337\nEast\t4100\n');
  const notice = `Skipped lines 1 (title) and 6 (total) of '${join(folder, 'report.csv')}'`;
  expect(stderr.split('\n').filter((line) => line.includes('Skipped'))).toEqual([notice, notice]);
});

test('a program hears of the skipped rows of a sheet', async () => {
  const [db, path, notices] = [await connect({ memory: '512MB' }), join(folder, 'report.xlsx'), []];
  await db.rows(`FROM '${path}'`, { onInfo: (text) => notices.push(text) }).finally(() => db.close());
  expect(notices).toEqual([`Skipped rows 1 (title) and 6 (note) of '${path}', sheet 'Data'`]);
});
