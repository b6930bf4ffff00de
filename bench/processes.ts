import { readdirSync, readFileSync } from 'node:fs';

/** A process's resident memory in MB, now or at its peak. Linux only. */
export function megabytesOf(pid: number | string | undefined, field: 'VmRSS' | 'VmHWM'): number {
  const kibibytes = new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return Math.round((Number(kibibytes) * 1024) / 1e6);
}

/** The daemons that this process has started. */
export function childDaemons(): string[] {
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ');
  return children.filter((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('child-main'));
}

/** Linux counts CPU time in hundredths of a second, on every machine. */
const TICK_MS = 10;

/** A process or a thread may end between being listed and being read. */
function unlessGone<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

function treeOf(pid: number): number[] {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`), []);
  const children = threads.map((id) => unlessGone(() => readFileSync(`/proc/${pid}/task/${id}/children`, 'utf8'), ''));
  return [pid, ...(children.join(' ').match(/\d+/g) ?? []).map(Number).flatMap(treeOf)];
}

/** The user and system time of a process itself, and of the children that it has outlived. */
export function cpuMsOf(pid: number): { own: number; endedChildren: number } {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [user, system, childUser, childSystem] = fields.slice(11, 15).map(Number);
  return { own: (user + system) * TICK_MS, endedChildren: (childUser + childSystem) * TICK_MS };
}

export const peakMbOf = (pid: number): number => unlessGone(() => megabytesOf(pid, 'VmHWM'), 0) || 0;

/** What these processes and all their descendants have used so far. */
export function usageOfTrees(roots: readonly number[]): { cpuMs(): number; peakMb(): number } {
  const total = (amountOf: (pid: number) => number): number =>
    roots.flatMap(treeOf).reduce((sum, pid) => sum + unlessGone(() => amountOf(pid), 0), 0);
  return {
    cpuMs: () =>
      total((pid) => {
        const { own, endedChildren } = cpuMsOf(pid);
        return own + endedChildren;
      }),
    peakMb: () => total(peakMbOf),
  };
}
