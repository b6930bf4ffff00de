import { readFileSync } from 'node:fs';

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
