import { userInfo } from 'node:os';
import { expect, it } from 'vitest';
import { isSameDataNode } from '../../../connectors/storage/hdfs/datanodes.ts';
import { resolveTarget } from '../../../connectors/storage/hdfs/target.ts';
import { useEnv } from './suite.ts';
import * as t from './support.ts';

useEnv({ HADOOP_CONF_DIR: undefined, HADOOP_USER_NAME: undefined });

const variable = (name: string) => `\${${name}}`;
const site = (settings: Record<string, string>, extra?: string) => ({ 'hdfs-site.xml': t.siteXml(settings, extra) });
const include = (href: string, inner = '') =>
  `<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="${href}">${inner}</xi:include>`;

/** Resolves only: nothing here opens a connection. */
function webServersOf(location: string, files: t.Files) {
  return t.withFiles(files, async (folder) => {
    t.stubEnv({ HADOOP_CONF_DIR: folder });
    const { protocol, nameNodes } = await resolveTarget(location);
    return nameNodes.map((address) => `${protocol}://${address}`).join(' ');
  });
}

const SINGLE = site({ 'fs.defaultFS': 'hdfs://127.0.0.1:9000/', 'dfs.namenode.http-address': '0.0.0.0:50070' });
const HA = {
  'core-site.xml': t.siteXml({ 'fs.defaultFS': `hdfs://${variable('service')}`, service: 'overridden' }),
  ...site({
    service: 'lake',
    'dfs.nameservices': 'other, lake',
    'dfs.namenode.rpc-address.other': '127.0.0.4:8020',
    'dfs.ha.namenodes.lake': '\n  a,\n  b\n',
    'dfs.namenode.rpc-address.lake.a': '127.0.0.2:8020',
    'dfs.namenode.rpc-address.lake.b': '127.0.0.3:8020',
    'dfs.namenode.http-address.lake.a': `127.0.0.2:${variable('env.SPRINGBOK_TEST_UNSET:-1234')}`,
  }),
};
const PAIR = 'http://127.0.0.2:1234 http://127.0.0.3:9870';

it.each([
  ['hdfs://127.0.0.1:8020/a', {}, 'http://127.0.0.1:9870'],
  ['webhdfs://127.0.0.1/a', {}, 'http://127.0.0.1:9870'],
  ['swebhdfs://127.0.0.1/a', {}, 'https://127.0.0.1:9871'],
  ['webhdfs://127.0.0.1:9000/a', SINGLE, 'http://127.0.0.1:9000'],
  ['hdfs:///a', SINGLE, 'http://127.0.0.1:50070'],
  ['hdfs://localhost:9000/a', SINGLE, 'http://127.0.0.1:50070'],
  ['hdfs://localhost/a', SINGLE, 'http://127.0.0.1:50070'],
  ['hdfs://127.0.0.2:9000/a', SINGLE, 'http://127.0.0.2:9870'],
  ['hdfs:///a', HA, PAIR],
  ['hdfs://lake/a', HA, PAIR],
  ['webhdfs://lake/a', HA, PAIR],
  ['hdfs://127.0.0.3:8020/a', HA, PAIR],
  ['hdfs://other/a', HA, 'http://127.0.0.4:9870'],
  ['hdfs://127.0.0.1/a', site({ 'dfs.http.policy': 'HTTPS_ONLY' }), 'https://127.0.0.1:9871'],
  ['hdfs:///a', site({ 'fs.defaultFS': 'webhdfs://127.0.0.1:7' }), 'http://127.0.0.1:7'],
])('finds the NameNodes of %s (%#)', async (location, files, expected) => {
  expect(await webServersOf(location, files)).toBe(expected);
});

it('follows includes, skips comments and keeps final settings', async () => {
  const property = (host: string, final: boolean) =>
    `<property><name>fs.defaultFS</name><value>hdfs://${host}</value><final>${final}</final></property>`;
  const files = {
    'core-site.xml': t.siteXml({}, `<!-- ${property('127.0.0.9', true)} -->${include('shared.xml')}`),
    'shared.xml': `\uFEFF${t.siteXml({}, property('127.0.0.5', true))}`,
    ...site({}, property('127.0.0.6', false) + include('absent.xml', '<xi:fallback/>')),
  };
  expect(await webServersOf('hdfs:///a', files)).toBe('http://127.0.0.5:9870');
});

it.each([
  [{ 'hdfs-site.xml': '<configuration><property></configuration>' }, 'BAD_DATA', 'hdfs-site.xml'],
  [site({}, include('hdfs-site.xml')), 'BAD_DATA', 'includes itself'],
  [site({ 'fs.defaultFS': `x${variable('fs.defaultFS')}` }), 'BAD_DATA', 'in terms of itself'],
  [site({ 'fs.defaultFS': 'file:///' }), 'INVALID_QUERY', 'fs.defaultFS'],
  [site({ 'fs.defaultFS': 'hdfs://127.0.0.1:99999' }), 'INVALID_QUERY', 'not a host and port'],
])('explains a bad configuration (%#)', async (files, code, message) => {
  await t.expectFailure(webServersOf('hdfs:///a', files), code, message);
});

it('tidies the path, and acts as the login unless HADOOP_USER_NAME is set', async () => {
  const location = 'webhdfs://127.0.0.1:7//a/./b/../../../c/';
  expect(await resolveTarget(location)).toMatchObject({ path: '/c', user: userInfo().username });
  t.stubEnv({ HADOOP_USER_NAME: 'etl' });
  expect(await resolveTarget(location)).toMatchObject({ user: 'etl' });
});

it.each([
  ['localhost:9866', '127.0.0.1:9866', true],
  ['localhost', '127.0.0.1:9866', true],
  ['localhost:9867', '127.0.0.1:9866', false],
  ['127.0.0.2:9866', '127.0.0.1:9866', false],
  ['localhost:9866', '203.0.113.9:9866', false],
  ['auto', '127.0.0.1:9866', true],
  ['auto', '203.0.113.9:9866', false],
])('whether the DataNode %s is %s: %s', async (configured, replica, expected) => {
  expect(await isSameDataNode(configured, replica)).toBe(expected);
});
