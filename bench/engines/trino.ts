import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { condaProgram } from '../../test/services/support/conda.ts';
import { freePort, LOOPBACK } from '../../test/services/support/network.ts';
import { pidOf } from '../../test/services/support/process-id.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import { findTool, run } from '../../test/services/support/tools.ts';
import { expectedAnswers } from '../harness/check.ts';
import type { Contender } from '../harness/suite.ts';
import { usageOfTrees } from '../processes.ts';
import { asText, type Engine, type Tables } from './engine.ts';
import { callJson } from './http.ts';
import { java } from './jvm.ts';

const VERSION = '476';
const JAVA_VERSION = '25.0.2';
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
  '-XX:+EnableDynamicAgentLoading',
  '-Djdk.attach.allowAttachSelf=true',
  '-Djdk.nio.maxCachedBufferSize=2000000',
];
/** The properties by which a catalog reads `local:///path`. */
export const LOCAL_FILES = { 'fs.native-local.enabled': 'true', 'local.location': '/' };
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

/** Maven has the newest release that its makers publish as an archive. */
function install(): Promise<string> {
  return cachedFolder(`trino-server-${VERSION}`, async (cwd) => {
    const artifact = `-Dartifact=io.trino:trino-server:${VERSION}:tar.gz`;
    await run([findTool('mvn', 'apt-get install maven'), '-q', 'dependency:copy', artifact, '-DoutputDirectory=.'], {
      cwd,
    });
    const archive = `trino-server-${VERSION}.tar.gz`;
    await run(['tar', 'xf', archive, '--strip-components=1'], { cwd });
    rmSync(join(cwd, archive));
  });
}

async function launch(sandbox: Sandbox, port: number, others: Catalogs): Promise<string> {
  const home = await install();
  const hive = {
    'connector.name': 'hive',
    'hive.metastore': 'file',
    'hive.metastore.catalog.dir': `local://${sandbox.path('metastore')}`,
    ...LOCAL_FILES,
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
  const [, ...flags] = java(sandbox, JVM_FLAGS, {
    config: sandbox.path('etc/config.properties'),
    'node.environment': 'bench',
    'node.bind-ip': LOOPBACK,
    'node.internal-address': LOOPBACK,
    'plugin.dir': sandbox.path('plugin'),
  });
  const newerJava = await condaProgram('openjdk', JAVA_VERSION, 'java');
  return sandbox.launch(
    'trino',
    [...newerJava, ...flags, '-cp', join(home, 'lib', '*'), 'io.trino.server.TrinoServer'],
    {
      env: { AWS_EC2_METADATA_DISABLED: 'true' },
    },
  );
}

async function startTrino(sandbox: Sandbox, tables: Tables, catalogs: Catalogs, asOrc?: Tables): Promise<Engine> {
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
      `CREATE TABLE ${table} (${columns}) WITH (format='${asOrc ? 'ORC' : 'PARQUET'}', external_location='local://${asOrc?.[table] ?? folder}')`,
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

/** `asOrc` has copies of the Parquet tables, which are then read in their place. */
export function trino(sqlOf: Contender['sqlOf'], tables: Tables, catalogs: Catalogs = {}, asOrc?: Tables): Contender {
  const start: Contender['start'] = (sandbox) => startTrino(sandbox, tables, catalogs, asOrc);
  return { name: 'trino', label: `Trino ${VERSION}`, isPeer: true, sqlOf, start };
}
