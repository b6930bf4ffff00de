import { readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { afterEach, expect, test, vi } from 'vitest';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { ProfileStore } from '../../../connectors/tables/scan/profile-store.ts';
import { useHarness } from '../harness.ts';

const harness = useHarness();
afterEach(() => vi.restoreAllMocks());

/** Whether resolving the file read any of it. */
async function isRead(location: string, options = {}) {
  Object.assign(harness.context.metrics, emptyScanMetrics());
  await harness.files(location, options);
  return harness.context.metrics.bytesRead.local !== undefined;
}

test('a profile is reused until the file or the options change', async () => {
  harness.write('a.csv', 'a,b\n1,2\n');
  expect([await isRead('a.csv'), await isRead('a.csv'), await isRead('a.csv', { header: false })]).toEqual([
    true,
    false,
    true,
  ]);
  harness.write('a.csv', 'a,c\n1,2\n');
  expect((await harness.files('a.csv')).columns.map(({ name }) => name)).toEqual(['a', 'c']);
});

test('a profile that memory lacks comes from disk, unless it is damaged', async () => {
  harness.write('b.csv', `a,b\n${'1,2\n'.repeat(100_000)}`);
  expect(await isRead('b.csv')).toBe(true);
  vi.spyOn(LRUCache.prototype, 'get').mockReturnValue(undefined);
  expect(await isRead('b.csv')).toBe(false);
  const folder = join(harness.context.stateDirectory, 'profiles');
  const [saved] = readdirSync(folder).map((name) => join(folder, name));
  expect([folder, saved].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  writeFileSync(saved, '{"columns":[]}');
  expect(await isRead('b.csv')).toBe(true);
});

test('only large tables are inspected on the daemons', async () => {
  const onDaemons = vi.spyOn(harness.context, 'inspectOnDaemons');
  await harness.files(harness.write('small.csv', 'a\n1\n'));
  expect(onDaemons).not.toHaveBeenCalled();
  const table = await harness.files(harness.write('large.csv', `a,b\n${`1,${'x'.repeat(1000)}\n`.repeat(17_000)}`));
  expect(onDaemons).toHaveBeenCalledOnce();
  expect(table.columns).toHaveLength(2);
});

test('the profiles on disk are bounded, and the least recently used go', async () => {
  const store = new ProfileStore(harness.directory, 2 * 4096);
  await store.save([
    ['a', 1],
    ['b', 2],
  ]);
  const folder = join(harness.directory, 'profiles');
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 1, 1);
  await store.load('a');
  await store.save([['c', 3]]);
  expect(await Promise.all(['a', 'b', 'c'].map((key) => store.load(key)))).toEqual([1, undefined, 3]);
});
