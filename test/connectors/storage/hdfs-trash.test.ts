import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { writerFor } from '../../../connectors/storage/index.ts';
import { requireService } from '../../services/index.ts';
import { callHdfs, removeFromHdfs, uploadToHdfs } from '../../support/upload.ts';
import { faultProxy } from './servers.ts';
import { useEnv } from './suite.ts';
import * as t from './support.ts';

const env = await requireService('hdfs');

describe.skipIf(!env)("HDFS's trash", () => {
  if (!env) return;
  const user = t.uniqueName();
  const [path, home] = [`/${user}`, `/user/${user}`];
  const [root, trashed] = [`hdfs://${path}`, `hdfs://${home}/.Trash/Current${path}`];
  const put = (files: t.Files) =>
    t.withFiles(files, (folder) => uploadToHdfs({ ...env, HADOOP_USER_NAME: user }, folder, path));
  const trash = async (location: string) => (await writerFor(location)).trash?.(location, t.newContext());
  const text = async (location: string) => String(await t.readWhole(location));
  const namesIn = async (location: string) => (await t.list(location)).map(({ name }) => name);
  useEnv({ ...env, HADOOP_USER_NAME: user });
  beforeAll(async () => {
    for (const folder of [path, home]) {
      await callHdfs(env, 'PUT', folder, { op: 'MKDIRS' });
      await callHdfs(env, 'PUT', folder, { op: 'SETOWNER', owner: user });
    }
  });
  afterAll(() => Promise.all([path, home].map((folder) => removeFromHdfs(env, folder))));

  it('keeps files and folders under their whole path, where only the user may look', async () => {
    const odd = 't=10%3A00 a+b%20;&é';
    await put({ [`plain/${odd}/file`]: 'first', [`plain/${odd}.csv`]: 'second' });
    for (const name of [odd, `${odd}.csv`, 'absent']) await trash(`${root}/plain/${name}`);
    expect(await namesIn(`${root}/plain`)).toEqual([]);
    expect(await text(`${trashed}/plain/${odd}/file`)).toBe('first');
    expect(await text(`${trashed}/plain/${odd}.csv`)).toBe('second');
    t.stubEnv({ HADOOP_USER_NAME: 'stranger' });
    await t.expectFailure(t.list(trashed), 'ACCESS_DENIED');
  });

  it('keeps a file that was set aside under the path that it had before', async () => {
    await put({ 'aside/0001': 'a' });
    await (await writerFor(root)).trash?.(`${root}/aside/0001`, t.newContext(), `${root}/table/part`);
    expect([await namesIn(`${root}/aside`), await text(`${trashed}/table/part`)]).toEqual([[], 'a']);
  });

  it.each([
    ['its owner', user, true, true],
    ['a superuser', env.HADOOP_USER_NAME, true, true],
    ["the folder's owner", 'keeper', false, true],
    ['anyone else', 'stranger', false, false],
  ])('foresees whether %s can remove a file below a sticky bit', async (_, remover, toTrash, isAllowed) => {
    const name = `sticky-${remover}-${toTrash}`;
    await put({ [`${name}/a`]: 'a' });
    await callHdfs(env, 'PUT', `${path}/${name}`, { op: 'SETPERMISSION', permission: 1777 });
    await callHdfs(env, 'PUT', `${path}/${name}`, { op: 'SETOWNER', owner: 'keeper' });
    t.stubEnv({ HADOOP_USER_NAME: remover });
    const [writer, file, context] = [await writerFor(root), `${root}/${name}/a`, t.newContext()];
    const check = writer.checkRemovable([`${root}/absent/a`, `${file}-absent`, file], context);
    await (isAllowed ? check : t.expectFailure(check, 'ACCESS_DENIED', 'sticky bit'));
    expect(await writer.hasTrash?.([`${root}/${name}`], context)).toBe(toTrash);
    const removal = toTrash ? trash(file) : writer.removeFile(file, context);
    await (isAllowed ? removal : t.expectFailure(removal, 'ACCESS_DENIED'));
  });

  it('appends the time to a name that is taken', async () => {
    const versions = { 'clash/a': 'file', 'clash/a/b': 'below a file', 'clash/a/': 'folder' };
    for (const [name, content] of Object.entries(versions)) {
      await put({ [name.replace(/\/$/, '/b')]: content });
      await trash(`${root}/${name}`);
    }
    const [first, ...later] = await namesIn(`${trashed}/clash`);
    expect([first, ...later].join()).toMatch(/^a,a\d{13},a\d{13}$/);
    const contents = [first, ...later.map((name) => `${name}/b`)].map((name) => text(`${trashed}/clash/${name}`));
    expect(await Promise.all(contents)).toEqual(Object.values(versions));
  });

  it('moves each file once when several try at once', async () => {
    const names = ['a', 'b', 'c'];
    await put(Object.fromEntries(names.map((name) => [`race/${name}`, name])));
    await Promise.all([...names, ...names, ...names].map((name) => trash(`${root}/race/${name}`)));
    expect([await namesIn(`${root}/race`), await namesIn(`${trashed}/race`)]).toEqual([[], names]);
  });

  it('deletes what is in the trash, and refuses what holds it', async () => {
    await put({ 'twice/a': 'a' });
    await trash(`${root}/twice/a`);
    await trash(`${trashed}/twice/a`);
    expect(await namesIn(`${trashed}/twice`)).toEqual([]);
    await t.expectFailure(trash(`hdfs://${home}`), 'INVALID_QUERY', 'holds the trash');
  });

  it('leaves what the user may not delete, or has no trash for', async () => {
    await put({ 'kept/a': 'a' });
    await t.withFiles({ b: 'b' }, (folder) => uploadToHdfs(env, folder, `${path}/kept/foreign`));
    await t.expectFailure(trash(`${root}/kept`), 'ACCESS_DENIED', 'Cannot write', `${path}/kept/foreign`);
    await callHdfs(env, 'PUT', `${path}/kept`, { op: 'SETPERMISSION', permission: 777 });
    t.stubEnv({ HADOOP_USER_NAME: `${user}-homeless` });
    await t.expectFailure(trash(`${root}/kept/a`), 'ACCESS_DENIED', 'home folder');
    expect(await namesIn(`${root}/kept`)).toEqual(['a', 'foreign']);
  });

  it.each([
    { server: 0, client: '0', isKept: false },
    { server: 0, client: '0.5', isKept: true },
    { server: 60, client: '0', isKept: true },
  ])('follows an interval of $server on the server and $client on the client', async ({ server, client, isKept }) => {
    const proxy = await faultProxy(new URL(env.TEST_WEBHDFS_URL).host, async (_, forward) => {
      const { status, body } = await forward();
      return { status, body: String(body).replace(/"trashInterval":\d+/, `"trashInterval":${server}`) };
    });
    const name = `interval-${server}-${client}`;
    await put({ [name]: 'a' });
    await t.withFiles({ 'core-site.xml': t.siteXml({ 'fs.trash.interval': client }) }, async (folder) => {
      t.stubEnv({ HADOOP_CONF_DIR: folder });
      await trash(`webhdfs://${proxy}${path}/${name}`);
    });
    t.stubEnv({ HADOOP_CONF_DIR: env.HADOOP_CONF_DIR });
    expect([await t.stat(`${root}/${name}`), !!(await t.stat(`${trashed}/${name}`))]).toEqual([undefined, isKept]);
  });
});
