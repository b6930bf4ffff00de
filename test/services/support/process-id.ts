import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** `pid@start`: a pid alone could name a stranger's process by the time that it is read back. */
export type ProcessId = string;

export const thisProcess = identify(process.pid);

export function identify(pid: number): ProcessId {
  return `${pid}@${startOf(pid) ?? 'exited'}`;
}

export function pidOf(id: ProcessId): number {
  return Number.parseInt(id, 10);
}

export function isRunning(id: ProcessId): boolean {
  const start = startOf(pidOf(id));
  return start !== undefined && id === `${pidOf(id)}@${start}`;
}

/** Signals a process, if its pid still means the same one, and waits for it to go. */
export async function endProcess(id: ProcessId, signal: NodeJS.Signals): Promise<void> {
  const patienceEnds = Date.now() + 10_000;
  signalIfRunning(id, signal);
  while (isRunning(id)) {
    if (Date.now() > patienceEnds) signalIfRunning(id, 'SIGKILL');
    await sleep(50);
  }
}

function signalIfRunning(id: ProcessId, signal: NodeJS.Signals): void {
  try {
    if (isRunning(id)) process.kill(pidOf(id), signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** When the process started, or undefined if it has exited, even if nobody has reaped it. */
function startOf(pid: number): string | undefined {
  const [state, ...start] = process.platform === 'linux' ? statusFromProc(pid) : statusFromPs(pid);
  return !state || state.startsWith('Z') ? undefined : start.join('-');
}

function statusFromProc(pid: number): (string | undefined)[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The command name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, ticksSinceBoot] = [fields[0], fields[19]];
    return [state, ticksSinceBoot, readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()];
  } catch {
    return [];
  }
}

function statusFromPs(pid: number): string[] {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = spawnSync('ps', ['-o', 'state=,lstart=', '-p', String(pid)], { encoding: 'utf8', env });
  return stdout.trim().split(/\s+/);
}
