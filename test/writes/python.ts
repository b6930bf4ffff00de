import { cachedFolder } from '../services/support/cache.ts';
import { findTool, run, unlessToolMissing } from '../services/support/tools.ts';

const PYARROW_VERSION = '21.0.0';

/** Runs Python with pyarrow, which pip installs into the cache on first use. Undefined outside CI if Python is missing. */
export function requirePyarrow() {
  return unlessToolMissing('pyarrow', async () => {
    const python = findTool('python3', 'apt-get install python3 python3-pip');
    const tag = (await run([python, '-c', 'import sys; print(sys.implementation.cache_tag)'])).trim();
    const PYTHONPATH = await cachedFolder(`pyarrow-${PYARROW_VERSION}-${tag}`, (target) =>
      run([
        python,
        '-m',
        'pip',
        'install',
        '--quiet',
        '--only-binary=:all:',
        `--target=${target}`,
        `pyarrow==${PYARROW_VERSION}`,
      ]),
    );
    return (script: string, ...args: string[]) => run([python, '-c', script, ...args], { env: { PYTHONPATH } });
  });
}
