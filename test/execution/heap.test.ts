import { text } from 'node:stream/consumers';
import { getHeapSnapshot } from 'node:v8';
import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { Daemon } from '../../impalad/index.ts';

const QUERIES = 300;

/** Compiled code is left out, as it grows for a long while. */
async function valuesOnHeap(): Promise<number> {
  const { snapshot, nodes } = JSON.parse(await text(getHeapSnapshot()));
  const {
    node_fields: fields,
    node_types: [types],
  } = snapshot.meta;
  const isValue = (type: number, at: number): boolean =>
    at % fields.length === 0 && /string|^object$|closure/.test(types[type]);
  return nodes.filter(isValue).length;
}

it('keeps nothing on the heap of a query that has ended', async () => {
  const db = await connect({ memory: '512MB' });
  onTestFinished(() => db.close());
  const afterQueries = async (): Promise<number> => {
    for (let n = 0; n < QUERIES; n++) await db.rows('SELECT 1');
    return valuesOnHeap();
  };
  await valuesOnHeap();
  const before = await afterQueries();
  expect((await afterQueries()) - before).toBeLessThan(QUERIES);
});

it.each(['coordinator', 'member'] as const)('a late task does not bring a query back on a %s', async (role) => {
  const daemon = await Daemon.start('test', { memory: '512MB' }, role);
  onTestFinished(() => daemon.close());
  const store = (partition: number) =>
    daemon.store(
      { id: 'q', settings: {}, access: 'unrestricted' },
      { fragment: 1, partition, sql: ['SELECT 1'] },
      new AbortController().signal,
    );
  if (role === 'coordinator') daemon.beginQuery('q');
  await store(0);
  await daemon.release('q');
  await expect(store(1)).rejects.toMatchObject({ code: 'CANCELLED' });
  expect(daemon.queryIds).toEqual([]);
});
