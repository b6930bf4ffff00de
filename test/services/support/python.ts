import { cachedFolder } from './cache.ts';
import { findTool, MissingToolError, run } from './tools.ts';

const REMEDY = 'apt-get install python3 python3-pip';

export interface Python {
  readonly python: string;
  readonly env: { readonly PYTHONPATH: string };
}

/** Python with these wheels, which pip installs into the cache on first use. `name` must change with their versions. */
export async function pythonWith(name: string, requirements: readonly string[]): Promise<Python> {
  const python = findTool('python3', REMEDY);
  // A wheel may fit one version of Python only.
  const tag = (await run([python, '-c', 'import sys; print(sys.implementation.cache_tag)'])).trim();
  const PYTHONPATH = await cachedFolder(`${name}-${tag}`, async (target) => {
    await run([python, '-m', 'pip', '--version']).catch(() => {
      throw new MissingToolError('pip', REMEDY);
    });
    await run([
      python,
      '-m',
      'pip',
      'install',
      '--quiet',
      '--only-binary=:all:',
      `--target=${target}`,
      ...requirements,
    ]);
  });
  return { python, env: { PYTHONPATH } };
}
