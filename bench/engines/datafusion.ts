import { pythonWith } from '../../test/services/support/python.ts';
import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { startWorker } from './worker.ts';

const VERSION = '55.0.0';

export function datafusion(sqlOf: Contender['sqlOf'], tables: Tables): Contender {
  return {
    name: 'datafusion',
    label: `DataFusion ${VERSION}`,
    isPeer: true,
    sqlOf,
    async start(sandbox) {
      const { python, env } = await pythonWith(`datafusion-${VERSION}`, [`datafusion==${VERSION}`]);
      const program = [workerFile('datafusion_worker.py'), JSON.stringify(tables), String(THREADS)];
      return startWorker([python, ...program], sandbox, env);
    },
  };
}
