import { afterAll, describe, expect, it } from 'vitest';
import { parseUmask } from '../../../connectors/storage/hdfs/write/umask.ts';
import { requireService } from '../../services/index.ts';
import { run as runProgram } from '../../services/support/tools.ts';
import { callHdfs, removeFromHdfs } from '../../support/upload.ts';
import { useFolder, useSession } from '../../writes/support.ts';
import { useEnv } from './suite.ts';
import * as t from './support.ts';

const env = await requireService('hdfs');
const folder = useFolder();
const { run, rows } = await useSession();

it.each([
  ['077', 0o077],
  ['0027', 0o027],
  ['u=rwx,g=rx,o=', 0o027],
  ['a=rx,u=rwx', 0o022],
  ['u+rwx, g-w', 0o077],
])('reads the umask %s', (text, umask) => expect(parseUmask(text)).toBe(umask));

it('refuses a umask that it cannot read', () => expect(() => parseUmask('099')).toThrow('fs.permissions.umask-mode'));

describe.skipIf(!env)('permissions of what is written to HDFS', () => {
  if (!env) return;
  const path = `/${t.uniqueName()}`;
  const root = env.TEST_WEBHDFS_URL + path;
  const change = (name: string, op: string, parameters = {}) =>
    callHdfs(env, 'PUT', `${path}/${name}`, { op, ...parameters });
  async function aclOf(name: string) {
    const { AclStatus } = JSON.parse(await callHdfs(env, 'GET', `${path}/${name}`, { op: 'GETACLSTATUS' }));
    return [AclStatus.permission, AclStatus.group, ...AclStatus.entries].join(' ');
  }
  const shell = ['-XX:TieredStopAtLevel=1', '-cp', env.HADOOP_CLASSPATH, 'org.apache.hadoop.fs.FsShell'];
  const partIn = async (name: string) =>
    `${name}/${(await t.list(`${root}/${name}`)).find((entry) => entry.name.startsWith('part-'))?.name}`;
  const append = (name: string, partition: number) =>
    run(`COPY (SELECT 1 AS a, ${partition} AS p) TO '${root}/${name}' (PARTITION_BY (p), APPEND)`);
  t.writeFiles(folder, { 'strict/core-site.xml': t.siteXml({ 'fs.permissions.umask-mode': '077' }), 'tree/a': 'a' });
  useEnv({ ...env, HADOOP_CONF_DIR: undefined });
  afterAll(() => removeFromHdfs(env, path));

  it('follows the umask, for files and for the folders above them', async () => {
    await change('open', 'MKDIRS', { permission: 777 });
    await run(`COPY (SELECT 1) TO '${root}/open/usual/a.csv'`);
    t.stubEnv({ HADOOP_CONF_DIR: `${folder}/strict` });
    await run(`COPY (SELECT 1) TO '${root}/open/strict/a.csv'`);
    await append('open/table', 1);
    const modesOf = (...names: string[]) => Promise.all(names.map(async (name) => (await aclOf(name)).slice(0, 3)));
    expect(await modesOf('open/usual', 'open/usual/a.csv')).toEqual(['755', '644']);
    expect(await modesOf('open/strict', 'open/table', 'open/table/p=1')).toEqual(['700', '700', '700']);
    expect(await modesOf('open/strict/a.csv', await partIn('open/table/p=1'))).toEqual(['600', '600']);
  });

  it("gives what Hadoop's shell gives below a default ACL, also that of one partition", async () => {
    await change('acl/p=2', 'MKDIRS');
    await change('acl', 'MODIFYACLENTRIES', { aclspec: 'default:user:ann:rwx,default:other::---' });
    await change('acl/p=2', 'MODIFYACLENTRIES', { aclspec: 'default:group:audit:r-x,default:group::--x' });
    await change('acl/p=2', 'SETOWNER', { group: 'finance' });
    t.stubEnv({ HADOOP_CONF_DIR: `${folder}/strict` });
    await append('acl', 1);
    await append('acl', 2);
    await run(`COPY (SELECT 1) TO '${root}/acl/one.csv'`);
    for (const place of ['acl', 'acl/p=2']) {
      const put = ['-D', 'fs.permissions.umask-mode=077', '-put', `${folder}/tree`, `${path}/${place}`];
      await runProgram(['java', ...shell, ...put], { env });
    }
    expect(await aclOf('acl/tree/a')).toMatch(/^660 .*user:ann:rwx/);
    expect(await aclOf('acl/one.csv')).toBe(await aclOf('acl/tree/a'));
    expect(await aclOf('acl/p=1')).toBe(await aclOf('acl/tree'));
    expect(await aclOf(await partIn('acl/p=1'))).toBe(await aclOf('acl/tree/a'));
    expect(await aclOf(await partIn('acl/p=2'))).toBe(await aclOf('acl/p=2/tree/a'));
  });

  it("tells a second writer that the first one's umask has closed the log, until an ACL opens it", async () => {
    await change('closed', 'MKDIRS', { permission: 777 });
    t.stubEnv({ HADOOP_CONF_DIR: `${folder}/strict`, HADOOP_USER_NAME: 'ann' });
    await append('closed', 1);
    t.stubEnv({ HADOOP_USER_NAME: 'bob' });
    await expect(append('closed', 2)).rejects.toThrow(/record of the last write .* umask/);
    const acl = 'user:ann:rwx,user:bob:rwx,default:user:ann:rwx,default:user:bob:rwx';
    await runProgram(['java', ...shell, '-setfacl', '-R', '-m', acl, `${path}/closed`], { env });
    await append('closed', 2);
    t.stubEnv({ HADOOP_USER_NAME: 'ann' });
    await append('closed', 3);
    expect(await rows(`SELECT count(*) FROM '${root}/closed'`)).toEqual(['3']);
  });

  it("lets those write whom a folder's ACL names, and its owner, but not its group", async () => {
    await change('shared', 'MKDIRS');
    await change('shared', 'SETOWNER', { owner: 'ann' });
    await change('shared', 'MODIFYACLENTRIES', { aclspec: 'user:bob:rwx,user:eve:rwx' });
    for (const [partition, user] of ['bob', 'ann', 'eve'].entries()) {
      t.stubEnv({ HADOOP_USER_NAME: user });
      await append('shared', partition);
    }
    expect(await rows(`SELECT count(*) FROM '${root}/shared'`)).toEqual(['3']);
    expect(await aclOf('shared/_springbok')).toContain('group::r-x');
  });
});
