import { pythonWith } from '../services/support/python.ts';
import { run, unlessToolMissing } from '../services/support/tools.ts';

const PYARROW_VERSION = '21.0.0';

/** Runs Python with pyarrow, which pip installs into the cache on first use. Undefined outside CI if Python is missing. */
export function requirePyarrow() {
  return unlessToolMissing('pyarrow', async () => {
    const { python, env } = await pythonWith(`pyarrow-${PYARROW_VERSION}`, [`pyarrow==${PYARROW_VERSION}`]);
    return (script: string, ...args: string[]) => run([python, '-c', script, ...args], { env });
  });
}
