import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { rawClient } from './raw-client.ts';
import { ENDLESS, eventually, LARGE, useServers } from './support.ts';

const { folder, ports, untilRunning } = await useServers();
const scratch = join(folder, 'home/scratch');

/** All that is in the engine's scratch folder, but the folders that it keeps for as long as it runs. */
const leftovers = (): string[] =>
  readdirSync(scratch, { recursive: true, encoding: 'utf8' }).filter(
    (path) => !/^[^/]+(\/(temporary|spill))?$/.test(path),
  );

it.each([
  ['a temporary table', ['CREATE TEMPORARY TABLE t AS SELECT 1 AS n'], undefined],
  ['one that it has dropped', ['CREATE TEMPORARY TABLE t AS SELECT 1 AS n', 'DROP TABLE t'], undefined],
  ['one that failed', ["CREATE TEMPORARY TABLE t AS SELECT CAST(error('no') AS INT) AS n FROM range(9)"], undefined],
  ['one that is being written', [], `CREATE TEMPORARY TABLE t AS ${ENDLESS.replace(' FROM', ' AS n FROM')}`],
  ['rows that it has not fetched', [], LARGE],
])('a session that is abandoned with %s leaves nothing in the scratch folder', async (_, statements, unfinished) => {
  const client = await rawClient(ports.open);
  for (const sql of statements) await client.start(sql, false).catch((error) => expect(error.message).toMatch(/: no/));
  if (unfinished) await client.start(unfinished);
  if (unfinished !== LARGE) await eventually(() => expect(leftovers()).not.toEqual([]));
  client.socket.destroy();
  await untilRunning(0);
  await eventually(() => expect(leftovers()).toEqual([]));
});
