import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { down, release, up } from './lifecycle.ts';
import { acceptsConnections } from './support/network.ts';
import { endProcess, identify, thisProcess } from './support/process-id.ts';
import { MissingToolError, unlessToolMissing } from './support/tools.ts';

// A cache of its own keeps these tests away from the shared servers. PostgreSQL, because it needs no download.
const cache = mkdtempSync(join(tmpdir(), 'springbok-cache-'));
process.env.SPRINGBOK_TEST_CACHE = cache;
const stateFile = join(cache, 'running', 'postgres.json');
const available = await unlessToolMissing('postgres', () => up('postgres'));
await down('postgres');

const [oneRun, otherRun] = [thisProcess, identify(process.ppid)];
const answers = (env: Record<string, string>) => acceptsConnections(Number(new URL(`${env.TEST_POSTGRES_URL}`).port));
const readState = () => JSON.parse(readFileSync(stateFile, 'utf8'));

afterEach(() => down('postgres'));
afterAll(() => rmSync(cache, { recursive: true }));

describe.skipIf(!available)('a service', () => {
  it('starts once for two runs and stops after the last', async () => {
    const [env, sameEnv] = await Promise.all([up('postgres', oneRun), up('postgres', otherRun)]);
    expect(sameEnv).toEqual(env);
    await release('postgres', oneRun);
    expect(await answers(env)).toBe(true);
    await release('postgres', otherRun);
    expect(await answers(env)).toBe(false);
  });

  it('outlives test runs when started from the command line', async () => {
    const env = await up('postgres');
    await up('postgres', oneRun);
    await release('postgres', oneRun);
    expect(await answers(env)).toBe(true);
    await down('postgres');
    expect(await answers(env)).toBe(false);
  });

  it('starts again after its server has died', async () => {
    await up('postgres');
    await endProcess(readState().sandbox.processes[0], 'SIGTERM');
    expect(await answers(await up('postgres'))).toBe(true);
  });

  it('leaves alone a process that only shares a recorded pid', async () => {
    const env = await up('postgres');
    const state = readState();
    const impostors = state.sandbox.processes.map((id: string) => id.replace('@', '@earlier'));
    writeFileSync(stateFile, JSON.stringify({ sandbox: { folder: join(cache, 'gone'), processes: impostors } }));
    await down('postgres');
    writeFileSync(stateFile, JSON.stringify(state));
    expect(await answers(env)).toBe(true);
  });
});

describe('a missing tool', () => {
  const attempt = () => unlessToolMissing('it', () => Promise.reject(new MissingToolError('java', 'install Java')));
  afterEach(() => {
    vi.unstubAllEnvs();
    vi.restoreAllMocks();
  });

  it('skips and says what to install', async () => {
    vi.stubEnv('CI', '');
    const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    expect(await attempt()).toBeUndefined();
    expect(write).toHaveBeenCalledWith(expect.stringContaining('install Java'));
  });

  it('fails in CI', async () => {
    vi.stubEnv('CI', 'true');
    await expect(attempt()).rejects.toThrow('install Java');
  });
});
