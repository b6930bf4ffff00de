import type { Contender } from '../harness/suite.ts';
import { THREADS, workerFile } from './engine.ts';
import { startWorker } from './worker.ts';

export function duckdb(sqlOf: Contender['sqlOf']): Contender {
  return {
    name: 'duckdb',
    label: 'DuckDB',
    sqlOf,
    start: (sandbox) => startWorker([process.execPath, workerFile('duckdb.mjs'), String(THREADS)], sandbox),
  };
}
