import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { condaFiles } from '../../test/services/support/conda.ts';
import { freePort, LOOPBACK } from '../../test/services/support/network.ts';
import { pidOf } from '../../test/services/support/process-id.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import { expectedAnswers } from '../harness/check.ts';
import type { Contender } from '../harness/suite.ts';
import { usageOfTrees } from '../processes.ts';
import { asText, type Engine, type Tables } from './engine.ts';
import { callJson } from './http.ts';
import { java } from './jvm.ts';

const VERSION = '434';
/** Those of its deployment guide that bear on speed. */
const JVM_FLAGS = [
  '-server',
  '-XX:+UseG1GC',
  '-XX:G1HeapRegionSize=32M',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:+ExitOnOutOfMemoryError',
  '-XX:ReservedCodeCacheSize=512M',
  '-XX:PerMethodRecompilationCutoff=10000',
  '-XX:PerBytecodeRecompilationCutoff=10000',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-G1UsePreventiveGC',
  '-Djdk.attach.allowAttachSelf=true',
  '-Djdk.nio.maxCachedBufferSize=2000000',
];
const HEADERS = { 'X-Trino-User': 'bench', 'X-Trino-Catalog': 'hive', 'X-Trino-Schema': 'bench' };

type Properties = Readonly<Record<string, string | number>>;
/** Each one's properties, by its name. */
export type Catalogs = Readonly<Record<string, Properties>>;

interface Page {
  readonly nextUri?: string;
  readonly data?: unknown[][];
  readonly error?: { readonly message: string };
}

async function rowsOf(url: string, sql: string): Promise<unknown[][]> {
  const pages: unknown[][][] = [];
  let page = await callJson<Page>(`${url}/v1/statement`, sql, HEADERS);
  for (; ; page = await callJson<Page>(page.nextUri, undefined, HEADERS)) {
    if (page.error) throw new Error(page.error.message);
    pages.push(page.data ?? []);
    if (!page.nextUri) return pages.flat();
  }
}

/** A node takes statements some seconds before it has announced that it can read tables. */
async function onceAnnounced(work: () => Promise<unknown>, attempts = 30): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (attempts === 1 || !/No (worker )?nodes available/.test(String(error))) throw error;
    await sleep(1000);
    await onceAnnounced(work, attempts - 1);
  }
}

function writeProperties(file: string, properties: Properties): void {
  writeFileSync(
    file,
    Object.entries(properties)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  );
}

async function launch(sandbox: Sandbox, port: number, others: Catalogs): Promise<string> {
  const home = join(await condaFiles('trino-server', VERSION), 'opt', 'trino-server');
  const hive = {
    'connector.name': 'hive',
    'hive.metastore': 'file',
    'hive.metastore.catalog.dir': `file://${sandbox.path('metastore')}`,
    'hive.security': 'allow-all',
  };
  for (const folder of ['etc/catalog', 'plugin', 'metastore']) mkdirSync(sandbox.path(folder), { recursive: true });
  for (const [name, properties] of Object.entries({ hive, ...others })) {
    const plugin = properties['connector.name'];
    symlinkSync(join(home, 'plugin', plugin), sandbox.path('plugin', plugin));
    writeProperties(sandbox.path('etc/catalog', `${name}.properties`), properties);
  }
  writeProperties(sandbox.path('etc/config.properties'), {
    coordinator: 'true',
    'node-scheduler.include-coordinator': 'true',
    'http-server.http.port': port,
    'http-server.log.enabled': 'false',
    'discovery.uri': `http://${LOOPBACK}:${port}`,
  });
  const command = java(sandbox, JVM_FLAGS, {
    config: sandbox.path('etc/config.properties'),
    'node.environment': 'bench',
    'node.bind-ip': LOOPBACK,
    'node.internal-address': LOOPBACK,
    'plugin.dir': sandbox.path('plugin'),
  });
  return sandbox.launch('trino', [...command, '-cp', join(home, 'lib', '*'), 'io.trino.server.TrinoServer'], {
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
  });
}

async function startTrino(sandbox: Sandbox, tables: Tables, catalogs: Catalogs): Promise<Engine> {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const server = await launch(sandbox, port, catalogs);
  await sandbox.waitUntil(() => rowsOf(url, 'SELECT count(*) FROM system.runtime.nodes'));
  await rowsOf(url, 'CREATE SCHEMA hive.bench');
  for (const [table, folder] of Object.entries(tables)) {
    const [{ names, types }] = await expectedAnswers([`FROM '${folder}/*.parquet' LIMIT 0`]);
    const columns = names.map((name, at) => `${name} ${types[at]}`);
    await rowsOf(
      url,
      `CREATE TABLE ${table} (${columns}) WITH (format='PARQUET', external_location='file://${folder}')`,
    );
    // Statistics decide its join order.
    await onceAnnounced(() => rowsOf(url, `ANALYZE ${table}`));
  }
  return {
    ...usageOfTrees([pidOf(server)]),
    async ask(sql) {
      const start = performance.now();
      const rows = await rowsOf(url, sql);
      return { ms: performance.now() - start, rows: async () => asText(rows) };
    },
  };
}

export function trino(sqlOf: Contender['sqlOf'], tables: Tables, catalogs: Catalogs = {}): Contender {
  const start: Contender['start'] = (sandbox) => startTrino(sandbox, tables, catalogs);
  return { name: 'trino', label: `Trino ${VERSION}`, isPeer: true, sqlOf, start };
}
