import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { startWorker } from './worker.ts';

export function duckdb(sqlOf: Contender['sqlOf']): Contender {
  return {
    name: 'duckdb',
    label: 'DuckDB',
    sqlOf,
    start: (sandbox) => startWorker([process.execPath, workerFile('duckdb.mjs'), String(THREADS)], sandbox),
  };
}

/** With the tables loaded into its own compressed storage, which no engine on its kernel can be expected to beat. */
export function duckdbStorage(sqlOf: Contender['sqlOf'], tables: Tables): Contender {
  const command = [process.execPath, workerFile('duckdb.mjs'), String(THREADS), JSON.stringify(tables)] as const;
  return {
    name: 'storage',
    label: 'DuckDB, own storage',
    warmups: 0,
    sqlOf,
    start: (sandbox) => startWorker(command, sandbox),
  };
}
