import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { type Exports, type Service, type ServiceName, services } from './catalog.ts';
import { cachePath } from './support/cache.ts';
import { withLock } from './support/lock.ts';
import { isRunning, type ProcessId } from './support/process-id.ts';
import { destroySandbox, Sandbox, type SandboxRecord } from './support/sandbox.ts';

export const TEST_RUN_VARIABLE = 'SPRINGBOK_TEST_RUN';

interface State {
  sandbox: SandboxRecord;
  exports: Exports;
  /** The exports of its base service. They change if that is restarted. */
  base?: Exports;
  /** Asked for outside a test run, so only `down` stops it. */
  pinned: boolean;
  /** The test runs that use it. Runs may overlap, so the last one to finish stops it. */
  runs: ProcessId[];
}

/** Until the servers answer only their pids are known, which is enough to clean up after an interrupted start. */
type SavedState = State | Pick<State, 'sandbox'>;

export function currentTestRun(): ProcessId | undefined {
  return process.env[TEST_RUN_VARIABLE];
}

/** Makes sure that a service runs: until `run` releases it or, without a run, until `down`. */
export async function up(name: ServiceName, run?: ProcessId): Promise<Exports> {
  const service: Service = services[name];
  const base = service.base ? await up(service.base, run) : {};
  return withState(name, async (saved) => {
    const healthy = saved && 'exports' in saved && saved.sandbox.processes.every(isRunning);
    const state = healthy && isDeepStrictEqual(saved.base ?? {}, base) ? saved : await startAfresh(name, base, saved);
    if (!run) state.pinned = true;
    else if (!state.runs.includes(run)) state.runs.push(run);
    save(name, state);
    return state.exports;
  });
}

export function down(name: ServiceName): Promise<void> {
  return withState(name, (saved) => discard(name, saved));
}

export async function release(name: ServiceName, run: ProcessId): Promise<void> {
  const usedByRun = (saved?: SavedState): saved is State => !!saved && 'runs' in saved && saved.runs.includes(run);
  // Looking first spares a run the wait for the lock of a service that someone else is still installing.
  if (!usedByRun(load(name))) return;
  await withState(name, async (state) => {
    if (!usedByRun(state)) return;
    state.runs = state.runs.filter((other) => other !== run && isRunning(other));
    if (state.pinned || state.runs.length > 0) save(name, state);
    else await discard(name, state);
  });
}

async function startAfresh(name: ServiceName, base: Exports, remains: SavedState | undefined): Promise<State> {
  await discard(name, remains);
  const sandbox = new Sandbox(name, { onLaunch: (record) => save(name, { sandbox: record }) });
  try {
    const exports = await services[name].start(sandbox, base);
    return { sandbox: sandbox.record, exports, base, pinned: false, runs: [] };
  } catch (error) {
    await discard(name, { sandbox: sandbox.record });
    throw error;
  }
}

async function discard(name: ServiceName, saved: SavedState | undefined): Promise<void> {
  if (saved) await destroySandbox(saved.sandbox);
  rmSync(stateFile(name), { force: true });
}

function withState<T>(name: ServiceName, action: (saved: SavedState | undefined) => Promise<T>): Promise<T> {
  return withLock(stateFile(name), () => action(load(name)));
}

function stateFile(name: ServiceName): string {
  return cachePath('running', `${name}.json`);
}

function load(name: ServiceName): SavedState | undefined {
  const file = stateFile(name);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function save(name: ServiceName, state: SavedState): void {
  const file = stateFile(name);
  writeFileSync(`${file}.new`, JSON.stringify(state, null, 2));
  renameSync(`${file}.new`, file);
}
