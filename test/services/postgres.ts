import { chownSync, existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { condaProgram } from './support/conda.ts';
import { freePort, LOOPBACK } from './support/network.ts';
import type { Sandbox } from './support/sandbox.ts';
import { type Command, findTool, run } from './support/tools.ts';

const DEBIAN_VERSIONS = '/usr/lib/postgresql';
const NOBODY = 65534;

export const postgres = {
  async start(sandbox: Sandbox, { version, settings = [] }: { version?: string; settings?: readonly string[] } = {}) {
    // A version from conda-forge goes into the sandbox, since the server's user may not enter the cache.
    const program = async (name: string): Promise<Command> =>
      version ? condaProgram('postgresql', version, name, sandbox.folder) : [join(programFolder(), name)];
    const [initdb, server, isReady] = [await program('initdb'), await program('postgres'), await program('pg_isready')];
    const port = await freePort();
    const data = sandbox.path('data');
    // PostgreSQL refuses to run as root.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
    if (user) chownSync(sandbox.folder, user.uid, user.gid);

    const layout = ['--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
    await run([...initdb, '-D', data, ...layout], { ...user, cwd: sandbox.folder });
    const address = ['-h', LOOPBACK, '-p', String(port)];
    const usual = ['--fsync=off', '--unix_socket_directories=', '--timezone=UTC'];
    await sandbox.launch('postgres', [...server, '-D', data, ...address, ...usual, ...settings], user);
    await sandbox.waitUntil(() => run([...isReady, ...address, '-U', 'postgres']));
    return { TEST_POSTGRES_URL: `postgres://postgres@${LOOPBACK}:${port}/postgres` };
  },
};

/** Debian keeps the server's programs off PATH, in one folder for each version. */
function programFolder(): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a)).map((v) => join(DEBIAN_VERSIONS, v, 'bin'));
  return dirname(realpathSync(findTool('initdb', 'apt-get install postgresql', newestFirst)));
}
