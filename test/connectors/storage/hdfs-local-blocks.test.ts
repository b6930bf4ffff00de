import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { blocksOf } from '../../../connectors/storage/hdfs/blocks.ts';
import { resolveTarget } from '../../../connectors/storage/hdfs/target.ts';
import { readBytes } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import * as t from './support.ts';

const env = await requireService('hdfs');
const BLOCK = 128 * 1024;
const CONTENT = t.sampleBytes(2 * BLOCK + 700);

describe.skipIf(!env)("reading a DataNode's files", () => {
  if (!env) return;
  const folder = t.temporaryFolder();
  let path: string;
  beforeEach(async () => {
    path = `/${t.uniqueName()}`;
    t.stubEnv({ ...env, SPRINGBOK_HDFS_DATA_DIRS: `/no/such/folder,${folder}` });
    await t.withFiles({ data: CONTENT }, (source) => uploadToHdfs(env, source, path, { blockSize: BLOCK }));
  });
  afterEach(async () => {
    vi.unstubAllEnvs();
    await removeFromHdfs(env, path);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  /** Copies the real replicas, so that they can be damaged. Gives each block's data file and meta file. */
  async function copyReplicas() {
    const file = await t.fileAt(`hdfs://${path}/data`);
    const blocks = await blocksOf(await resolveTarget(file.location), file);
    const [source] = env.TEST_HDFS_DATA_DIRS.split(',');
    const all = readdirSync(source, { recursive: true, encoding: 'utf8' });
    const copies = blocks.map(({ replica }) =>
      all
        .filter((name) => new RegExp(`/blk_${replica.id}(_\\d+\\.meta)?$`).test(name))
        .sort()
        .map((name) => {
          mkdirSync(dirname(join(folder, name)), { recursive: true });
          cpSync(join(source, name), join(folder, name));
          return join(folder, name);
        }),
    );
    return { file, copies };
  }

  /** With no paired DataNode, only bytes from disk count as local. */
  async function localBytesOf(file, range) {
    const context = t.newContext();
    expect(t.digest(await readBytes(file, range, context))).toBe(t.digest(CONTENT.subarray(range.start, range.end)));
    return context.metrics.bytesRead.hdfs.local;
  }

  it('gives any range without asking a DataNode', async () => {
    const { file } = await copyReplicas();
    for (const [start, end] of [
      [0, file.size],
      [511, 513],
      [BLOCK - 3, 2 * BLOCK + 600],
      [file.size - 1, file.size],
    ]) {
      expect(await localBytesOf(file, { start, end })).toBe(end - start);
    }
  });

  it.each([
    [
      'a changed byte',
      ([data]) =>
        writeFileSync(
          data,
          readFileSync(data).map((byte, at) => (at === 9000 ? ~byte : byte)),
        ),
    ],
    ['a short block', ([data]) => truncateSync(data, BLOCK - 512)],
    ['short checksums', ([, meta]) => truncateSync(meta, 100)],
    ['another generation', ([, meta]) => rmSync(meta)],
  ])('asks a DataNode for a block with %s', async (_, damage) => {
    const { file, copies } = await copyReplicas();
    damage(copies[1]);
    expect(await localBytesOf(file, { start: 0, end: file.size })).toBe(file.size - BLOCK);
  });

  it("asks a DataNode if a block's last, short chunk is damaged", async () => {
    const { file, copies } = await copyReplicas();
    writeFileSync(copies[2][0], readFileSync(copies[2][0]).fill(0, 690));
    expect(await localBytesOf(file, { start: 0, end: file.size })).toBe(2 * BLOCK);
  });

  it('is only for the NameNodes of its own settings', async () => {
    await copyReplicas();
    const file = await t.fileAt(`${env.TEST_WEBHDFS_URL}${path}/data`);
    expect(await localBytesOf(file, { start: 0, end: file.size })).toBe(0);
  });

  it('never gives the bytes of a file that has taken the place of the listed one', async () => {
    const file = await t.fileAt(`hdfs://${path}/data`);
    const other = { data: t.sampleBytes(CONTENT.length, 'b') };
    await t.withFiles(other, (source) => uploadToHdfs(env, source, path, { blockSize: BLOCK, overwrite: true }));
    t.stubEnv({ SPRINGBOK_HDFS_DATA_DIRS: env.TEST_HDFS_DATA_DIRS });
    await expect(readBytes(file, { start: 0, end: 10 }, t.newContext())).rejects.toThrow(/changed/);
  });
});
