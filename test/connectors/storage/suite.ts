import fc from 'fast-check';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { childLocation, closeStorages, readBytes, storageFor, writerFor } from '../../../connectors/storage/index.ts';
import * as t from './support.ts';

export interface Subject {
  /** The name under which bytes are counted. */
  name: string;
  /** A folder for this suite alone. */
  root: string;
  env?: Record<string, string | undefined>;
  /** Makes listings come in pages of at most 50 for the rest of a test, and gives a way to count them. */
  shortenPages?(): Promise<() => number>;
  /** Copies a local folder over the root. */
  upload(folder: string): Promise<void>;
  remove(location: string): Promise<void>;
}

export const LARGE = t.sampleBytes(300_000);
const ODD_NAMES = [
  ...['100%', 'a%20b', 'a+b', 'a;b=c', 'a b', 't=10%3A00', '#1', 'a?b&c', "it's", 'größe 数据 🦌'],
  ...[' edges ', '<&amp;">', '{a}[*]', '007', 'a\tb\nc'],
];

export function useEnv(env: Record<string, string | undefined>) {
  beforeEach(() => t.stubEnv(env));
  afterEach(async () => {
    vi.unstubAllEnvs();
    await closeStorages();
  });
}

/** What every storage with folders must do. It leaves `LARGE` at `<root>/large` for further tests. */
export function storageSuite({ name, root, env = {}, upload, remove, shortenPages }: Subject) {
  // Azure's SDK leaves a carriage return in a listing escaped.
  const oddNames = name === 'azure' ? ODD_NAMES : [...ODD_NAMES, 'a\rb'];
  const at = (path: string) => childLocation(root, path);
  const put = (files: t.Files) => t.withFiles(files, upload);
  const odd = Object.fromEntries(oddNames.map((odd) => [`odd/${odd}/${odd}`, odd]));
  const tree = { 'tree/a.csv': 'a', 'tree/.hidden': 'hh', 'tree/_SUCCESS': '', 'tree/sub/b': 'b', 'tree2/c': 'c' };
  useEnv(env);
  beforeAll(() => put({ large: LARGE, ...odd, ...tree }));
  afterAll(() => remove(root));

  it('describes files, folders and what is not there', async () => {
    const file = await t.fileAt(at('large'));
    expect(file).toMatchObject({ location: at('large'), kind: 'file', name: 'large', size: LARGE.length });
    expect(new Date(file.modified ?? 0).getFullYear()).toBeGreaterThan(2020);
    expect(await t.stat(at('tree/_SUCCESS'))).toMatchObject({ kind: 'file', size: 0 });
    for (const path of ['tree', 'tree/'])
      expect(await t.stat(at(path))).toMatchObject({ kind: 'directory', name: 'tree' });
    for (const path of ['tre', 'absent/file', 'large/below']) expect(await t.stat(at(path))).toBeUndefined();
  });

  it('lists one level, with the identities that stat gives', async () => {
    const entries = await t.list(at('tree/'));
    const summary = entries.map((entry) => `${entry.kind} ${entry.name} ${entry.size}`).sort();
    expect(summary).toEqual(['directory sub 0', 'file .hidden 2', 'file _SUCCESS 0', 'file a.csv 1']);
    for (const { location, name, identity } of entries) {
      expect(location).toBe(at(`tree/${name}`));
      expect((await t.fileAt(location)).identity).toBe(identity);
    }
    for (const path of ['absent', 'large']) await t.expectFailure(t.list(at(path)), 'NOT_FOUND', at(path));
  });

  it('keeps odd names as they are', async () => {
    const folders = await t.list(at('odd'));
    expect(folders.map((folder) => folder.name).sort()).toEqual(oddNames.toSorted());
    for (const folder of folders) {
      const files = await t.list(folder.location);
      expect(files.map((file) => file.location)).toEqual([at(`odd/${folder.name}/${folder.name}`)]);
      expect(String(await t.readWhole(files[0].location))).toBe(folder.name);
    }
  });

  it('lists odd names over more than one page, each once', async () => {
    // A mark that is misread on its way back to the server sorts before or after all of these.
    const names = Array.from({ length: 54 }, (_, index) => `${oddNames.join('')} ${index}`);
    const isFolder = (index: number) => index % 4 === 0;
    await put(Object.fromEntries(names.map((name, index) => [`many/${name}${isFolder(index) ? '/file' : ''}`, 'x'])));
    const countPages = await shortenPages?.();
    const listed = (await t.list(at('many'))).map(({ kind, location }) => `${kind} ${location}`);
    const expected = names.map((name, index) => `${isFolder(index) ? 'directory' : 'file'} ${at(`many/${name}`)}`);
    expect(listed.sort()).toEqual(expected.sort());
    if (countPages) expect(countPages()).toBeGreaterThan(1);
  });

  it.skipIf(name === 'azure')('writes, moves and removes odd names', async () => {
    const [writer, context] = [await writerFor(root), t.newContext()];
    for (const odd of oddNames) {
      await writer.put(at(`staged/${odd}`), Buffer.from(odd), 'create', context);
      expect(await writer.move(at(`staged/${odd}`), at(`moved/${odd}/${odd}`), context)).toBe(true);
      expect(String(await t.readWhole(at(`moved/${odd}/${odd}`)))).toBe(odd);
    }
    await writer.removeTree(at('moved'), context);
    expect(await t.stat(at('moved'))).toBeUndefined();
  });

  it.skipIf(name === 'azure')('makes empty folders', async () => {
    const [writer, context] = [await writerFor(root), t.newContext()];
    for (const _ of [1, 2]) await writer.makeFolder(at('made/a b'), context);
    await writer.makeSharedFolder(at('made/shared'), context);
    for (const folder of ['made/a b', 'made/shared']) {
      expect(await t.stat(at(folder))).toMatchObject({ kind: 'directory' });
      expect(await t.list(at(folder))).toEqual([]);
      await writer.removeFolderIfEmpty(at(folder), context);
      expect(await t.stat(at(folder))).toBeUndefined();
    }
  });

  it('reads exactly any range, and counts its bytes', async () => {
    const file = await t.fileAt(at('large'));
    const offset = fc.integer({ min: 0, max: file.size });
    const readsRange = async (first: number, second: number) => {
      const [start, end] = [Math.min(first, second), Math.max(first, second)];
      const context = t.newContext();
      expect(t.digest(await readBytes(file, { start, end }, context))).toBe(t.digest(LARGE.subarray(start, end)));
      const counts = context.metrics.bytesRead[name];
      expect(counts?.[name === 'local' ? 'local' : 'remote'] ?? 0).toBe(end - start);
    };
    const edges = [0, 1, file.size].flatMap((first): [number, number][] => [
      [first, 0],
      [first, file.size],
    ]);
    await fc.assert(fc.asyncProperty(offset, offset, readsRange), { seed: 7, numRuns: 14, examples: edges });
    expect(await t.readWhole(at('tree/_SUCCESS'))).toHaveLength(0);
    await t.expectFailure(readBytes(file, { start: 1, end: file.size + 1 }, t.newContext()), 'BAD_DATA', at('large'));
  });

  it('never gives the bytes of another version', async () => {
    await put({ changing: 'first' });
    const file = await t.fileAt(at('changing'));
    const readOldVersion = () => readBytes(file, { start: 2, end: 5 }, t.newContext());
    expect(String(Buffer.from(await readOldVersion()))).toBe('rst');
    for (const content of ['other', 'x', 'much longer']) {
      await put({ changing: content });
      await t.expectFailure(readOldVersion(), 'BAD_DATA', at('changing'), 'changed');
      expect(String(await t.readWhole(at('changing')))).toBe(content);
    }
    await remove(at('changing'));
    await expect(readOldVersion()).rejects.toThrow(at('changing'));
  });

  it('stops when cancelled', async () => {
    const context = t.newContext({ signal: AbortSignal.abort() });
    await t.expectFailure(t.stat(at('large'), context), 'CANCELLED');
    await t.expectFailure(t.list(root, context), 'CANCELLED');
    await t.expectFailure(t.readWhole(at('large'), context), 'CANCELLED');
  });

  it('serves many reads under one signal, and again after a close or an abandoned read', async () => {
    const warnings = vi.spyOn(process, 'emitWarning');
    const [file, context] = [await t.fileAt(at('large')), t.newContext()];
    for await (const _ of (await storageFor(root)).read(file, { start: 0, end: file.size }, context)) break;
    await closeStorages();
    const starts = Array.from({ length: 16 }, (_, index) => index * 100);
    const parts = await Promise.all(starts.map((start) => readBytes(file, { start, end: start + 100 }, context)));
    expect(Buffer.concat(parts)).toEqual(LARGE.subarray(0, 1600));
    expect(warnings).not.toHaveBeenCalled();
  });

  it('lets a process end by itself, with nothing on standard error', async () => {
    expect(await t.printInChild([at('tree/a.csv')])).toEqual({ stdout: 'a', stderr: '' });
  });
}
