import { createContext, Script } from 'node:vm';

// A regular expression cannot be stopped from outside, but Node's watchdog ends whatever a script has called.
const script = new Script('work()');
const sandbox = createContext({ work: undefined });

/** Runs synchronous work, and stops it, at whatever point, when the time is up. */
export function runWithin(milliseconds: number, work: () => void): void {
  sandbox.work = work;
  try {
    script.runInContext(sandbox, { timeout: milliseconds });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
  } finally {
    sandbox.work = undefined;
  }
}
