import { pythonWith } from '../../test/services/support/python.ts';
import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { startWorker } from './worker.ts';

const VERSION = '4.6.0';

export function chdb(sqlOf: Contender['sqlOf'], tables: Tables): Contender {
  return {
    name: 'chdb',
    label: `ClickHouse (chdb ${VERSION})`,
    isPeer: true,
    warmups: 0,
    sqlOf,
    async start(sandbox) {
      const { python, env } = await pythonWith(`chdb-${VERSION}`, [`chdb==${VERSION}`]);
      return startWorker([python, workerFile('chdb_worker.py'), JSON.stringify(tables), String(THREADS)], sandbox, env);
    },
  };
}
