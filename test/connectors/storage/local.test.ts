import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { absoluteLocation, displayLocation, storageFor, writerFor } from '../../../connectors/storage/index.ts';
import { storageSuite } from './suite.ts';
import * as t from './support.ts';

describe('local storage', () => {
  const root = t.temporaryFolder();
  storageSuite({
    name: 'local',
    root,
    upload: (folder) => cp(folder, root, { recursive: true }),
    remove: (location) => rm(location, { recursive: true }),
  });

  it('follows links, and lists a broken one as a file that cannot be read', async () => {
    mkdirSync(`${root}/links`);
    for (const name of ['large', 'tree', 'broken']) symlinkSync(`../${name}`, `${root}/links/${name}`);
    const entries = await t.list(`${root}/links`);
    expect(entries.map(({ name, kind }) => `${name} ${kind}`).sort()).toEqual([
      'broken file',
      'large file',
      'tree directory',
    ]);
    expect((await t.fileAt(`${root}/links/large`)).identity).toBe((await t.fileAt(`${root}/large`)).identity);
    expect(await t.stat(`${root}/links/broken`)).toBeUndefined();
  });

  it('makes a shared folder while another process removes the empty one above it', async () => {
    const [writer, context] = [await writerFor(root), t.newContext()];
    for (let round = 0; round < 100; round++) {
      const parent = `${root}/contested${round}`;
      const removeOften = async () => {
        for (const _ of [1, 2, 3]) await writer.removeFolderIfEmpty(parent, context);
      };
      await Promise.all([writer.makeSharedFolder(`${parent}/log`, context), removeOften()]);
      expect(await t.list(parent)).toHaveLength(1);
    }
  });

  it("foresees that a sticky bit protects another user's file", async () => {
    t.writeFiles(root, { 'sticky/file': 'a' });
    const check = async () =>
      (await writerFor(root)).checkRemovable([`${root}/sticky/absent`, `${root}/sticky/file`], t.newContext());
    const user = vi.spyOn(process, 'geteuid').mockReturnValue(statSync(root).uid + 1);
    onTestFinished(() => user.mockRestore());
    await check();
    chmodSync(`${root}/sticky`, 0o1777);
    await t.expectFailure(check(), 'ACCESS_DENIED', `${root}/sticky/file`, 'sticky bit');
    user.mockRestore();
    await check();
  });

  it('refuses a pipe, which would look empty', async () => {
    execFileSync('mkfifo', [`${root}/pipe`]);
    await t.expectFailure(t.stat(`${root}/pipe`), 'UNSUPPORTED', `${root}/pipe`);
  });

  it('notices a rewrite in mid-read that keeps the size and the time', async () => {
    const path = `${root}/rewritten`;
    const write = (seed: string) => {
      writeFileSync(path, t.sampleBytes(3 << 20, seed));
      utimesSync(path, 1000, 1000);
    };
    write('old');
    const file = await t.fileAt(path);
    const chunks = (await storageFor(path)).read(file, { start: 0, end: file.size }, t.newContext());
    const iterator = chunks[Symbol.asyncIterator]();
    await iterator.next();
    write('new');
    await t.expectFailure(iterator.next(), 'BAD_DATA', 'changed');
  });
});

describe('locations', () => {
  it.each([
    ['data/../a.csv', '/base/a.csv'],
    ['/data/', '/data'],
    ['~/a.csv', `${homedir()}/a.csv`],
    ['~a.csv', '/base/~a.csv'],
    ['t=10:00/a.csv', '/base/t=10:00/a.csv'],
    ['file:///my%20data/100%/#?.csv', '/my data/100%/#?.csv'],
    ['file:/data/a.csv', '/data/a.csv'],
    ['S3://Bucket/a%20b/', 's3://Bucket/a%20b/'],
  ])('makes %s absolute', (text, location) => {
    expect(absoluteLocation(text, '/base')).toBe(location);
  });

  it.each([
    ['https://ann:secret@host/a.csv?signature=secret#part', 'https://host/a.csv'],
    ['https://ann:se?cret@host/a.csv?signature=secret', 'https://host/a.csv'],
    ['https://host?mail=a@b&signature=secret', 'https://host'],
    ['s3a://KEY:se/cret@bucket/a.csv', 's3a://bucket/a.csv'],
    ['hdfs://host:8020/mail=a@b/#?', 'hdfs://host:8020/mail=a@b/#?'],
    ['/data/a:b@c?d', '/data/a:b@c?d'],
  ])('shows %s without secrets', (location, shown) => {
    expect(displayLocation(location)).toBe(shown);
  });

  it('names an unknown scheme', async () => {
    const error = await t.expectFailure(storageFor('ftp://ann:secret@host/a'), 'UNSUPPORTED', 'ftp://host/a', 's3://');
    expect(error.message).not.toContain('secret');
  });
});
