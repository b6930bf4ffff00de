import { expect, it } from 'vitest';
import { useCommand } from '../shell/command.ts';
import { rawClient } from './raw-client.ts';

const { start, write } = useCommand();

it("serves a cluster's rows on --hs2-port, within --allow, and stops with a client connected", async () => {
  write('numbers.csv', `n\n${Array.from({ length: 100 }, (_, n) => n).join('\n')}`);
  write('closed.csv', 'n\n1');
  const coordinator = start(['coordinator', '--port', '0', '--hs2-port', '0', '--allow', 'numbers.csv']);
  const [, port] = await coordinator.says(/HiveServer2 protocol on 127\.0\.0\.1:(\d+)/);
  await start(['impalad', '--coordinator', await coordinator.address()]).says(/Registered/);
  const client = await rawClient(Number(port));
  const sum = await client.start("SELECT CAST(sum(n) AS BIGINT) FROM 'numbers.csv'");
  expect((await client.fetch(sum, 10)).values).toEqual([4950n]);
  await expect(client.start("SELECT * FROM 'closed.csv'")).rejects.toThrow('--allow');
  await client.start('SELECT i FROM range(1000000000000) t(i)');
  expect((await coordinator.stop('SIGTERM')).stderr).toMatch(/Query cancelled .*range/);
});
