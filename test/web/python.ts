import { cachedFolder } from '../services/support/cache.ts';
import { findTool, run, unlessToolMissing } from '../services/support/tools.ts';

const PACKAGES = ['pyarrow==21.0.0', 'prometheus-client==0.22.1'];

/** Gives what runs a Python program with pyarrow and Prometheus's parser, and reads the JSON that it prints. */
export function usePython() {
  return unlessToolMissing('Python clients', async () => {
    const python = findTool('python3', 'apt-get install python3 python3-pip');
    const tag = (await run([python, '-c', 'import sys; print(sys.implementation.cache_tag)'])).trim();
    const PYTHONPATH = await cachedFolder(`http-clients-${PACKAGES.join('-')}-${tag}`, (target) =>
      run([python, '-m', 'pip', 'install', '--quiet', '--only-binary=:all:', `--target=${target}`, ...PACKAGES]),
    );
    const env = { PYTHONPATH, no_proxy: '127.0.0.1' };
    return async (program: string, ...args: string[]) =>
      JSON.parse(await run([python, '-c', `import json, sys\n${program}`, ...args], { env }));
  });
}
