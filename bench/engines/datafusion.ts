import { cachedFolder } from '../../test/services/support/cache.ts';
import { findTool, run } from '../../test/services/support/tools.ts';
import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { startWorker } from './worker.ts';

const VERSION = '55.0.0';

async function install(python: string): Promise<string> {
  // The wheel of its pyarrow fits one version of Python only.
  const pythonTag = (await run([python, '-c', 'import sys; print(sys.implementation.cache_tag)'])).trim();
  return cachedFolder(`datafusion-${VERSION}-${pythonTag}`, (target) =>
    run([python, '-m', 'pip', 'install', '--only-binary=:all:', `--target=${target}`, `datafusion==${VERSION}`]),
  );
}

export function datafusion(sqlOf: Contender['sqlOf'], tables: Tables): Contender {
  return {
    name: 'datafusion',
    label: `DataFusion ${VERSION}`,
    isPeer: true,
    sqlOf,
    async start(sandbox) {
      const python = findTool('python3', 'apt-get install python3 python3-pip');
      const program = [workerFile('datafusion_worker.py'), JSON.stringify(tables), String(THREADS)];
      return startWorker([python, ...program], sandbox, { PYTHONPATH: await install(python) });
    },
  };
}
