import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder, cachePath } from './cache.ts';
import { withLock } from './lock.ts';
import { type Command, findTool, MissingToolError, run } from './tools.ts';

const X86_LIBRARIES = '/usr/x86_64-linux-gnu';
const EMULATOR_REMEDY = 'apt-get install qemu-user libc6-amd64-cross';

/** Installs a conda-forge package, in the cache or else in `prefix`, and returns the command for one of its programs. */
export async function condaProgram(name: string, version: string, program: string, prefix?: string): Promise<Command> {
  if (process.platform !== 'linux') throw new MissingToolError(`A ${name} for this system`, 'run the tests on Linux');
  // Every Linux machine gets the x86_64 build, so that all of them test against the same server.
  const emulator = process.arch === 'x64' ? undefined : x86Emulator();
  const fill = (target: string) => install(`${name}=${version}`, join(target, 'env'));
  if (prefix && !existsSync(join(prefix, 'env'))) await fill(prefix);
  const path = join(prefix ?? (await cachedFolder(`${name}-${version}`, fill)), 'env', 'bin', program);
  return emulator ? [...emulator, path] : [path];
}

/** Unpacks a conda-forge package without those that it depends on, and returns its folder. */
export async function condaFiles(name: string, version: string): Promise<string> {
  const folder = await cachedFolder(`${name}-${version}`, (target) =>
    install(`${name}=${version}`, join(target, 'env'), '--no-deps'),
  );
  return join(folder, 'env');
}

function x86Emulator(): Command {
  if (!existsSync(X86_LIBRARIES)) throw new MissingToolError('The x86_64 C library', EMULATOR_REMEDY);
  return [findTool('qemu-x86_64', EMULATOR_REMEDY), '-L', X86_LIBRARIES];
}

function install(spec: string, prefix: string, ...flags: string[]): Promise<string> {
  const micromamba = findTool('micromamba', 'follow the installation page of the Mamba manual, and put it on PATH');
  const create: Command = [
    micromamba,
    'create',
    '-q',
    '-y',
    '-p',
    prefix,
    '-c',
    'conda-forge',
    '--platform',
    'linux-64',
  ];
  // micromamba cannot detect the C library of a foreign platform.
  const env = process.arch === 'x64' ? {} : { CONDA_OVERRIDE_GLIBC: '2.36' };
  // Installations share micromamba's package cache.
  return withLock(cachePath('micromamba'), () => run([...create, ...flags, spec], { env }));
}
