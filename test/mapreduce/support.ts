import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ServiceEnv } from '../services/index.ts';
import { callHdfs, type HdfsEnv, uploadToHdfs } from '../support/upload.ts';
import type { TpcData } from '../tpc/data.ts';

export type YarnEnv = ServiceEnv<'yarn'>;

export const uniqueFolder = () => `/mapreduce-${randomUUID()}`;

export async function tpchOnHdfs(env: YarnEnv, local: TpcData, folder: string): Promise<TpcData> {
  const tables: TpcData['tables'] = {};
  for (const [name, source] of Object.entries(local.tables)) {
    await uploadToHdfs(env, source, `${folder}/${name}`);
    tables[name] = `hdfs://${folder}/${name}`;
  }
  return { ...local, tables };
}

/** A copy of a Hadoop configuration folder, with more settings in its core-site.xml. */
export function configurationWith(original: string, parent: string, settings: object): string {
  const folder = mkdtempSync(join(parent, 'conf-'));
  cpSync(original, folder, { recursive: true });
  const properties = Object.entries(settings).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value><final>true</final></property>`,
  );
  const site = join(folder, 'core-site.xml');
  writeFileSync(site, readFileSync(site, 'utf8').replace('</configuration>', `${properties.join('')}$&`));
  return folder;
}

/** Everything below a folder, which need not exist. */
export async function treeOf(
  env: HdfsEnv,
  path: string,
): Promise<Array<{ path: string; permission: string; isFile: boolean }>> {
  const listing = await callHdfs(env, 'GET', path, { op: 'LISTSTATUS' }).catch((error) => {
    if (!error.message.includes('FileNotFoundException')) throw error;
  });
  const tree = [];
  for (const { pathSuffix, permission, type } of listing ? JSON.parse(listing).FileStatuses.FileStatus : []) {
    const entry = { path: `${path}/${pathSuffix}`, permission, isFile: type === 'FILE' };
    tree.push(entry, ...(entry.isFile ? [] : await treeOf(env, entry.path)));
  }
  return tree;
}

export async function textOnHdfs(env: HdfsEnv, path: string): Promise<string> {
  const { Location } = JSON.parse(await callHdfs(env, 'GET', path, { op: 'OPEN', noredirect: true }));
  return (await fetch(Location)).text();
}

/** What YARN says of the job that a notice names. */
export async function applicationIn(env: YarnEnv, notices: string[]) {
  const [, number] = /job_(\d+_\d+)/.exec(notices.join()) ?? [];
  const { app } = await (await fetch(`${env.TEST_YARN_URL}/ws/v1/cluster/apps/application_${number}`)).json();
  return { ...app, scratch: `/user/${env.HADOOP_USER_NAME}/.springbok/scratch/${app.name.split(' ')[1]}` };
}
