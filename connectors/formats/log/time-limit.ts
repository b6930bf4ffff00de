import { createContext, Script } from 'node:vm';

// A regular expression cannot be stopped from outside, but Node's watchdog ends whatever a script has called.
const script = new Script('work()');
const sandbox = createContext({ work: undefined });

/** Runs synchronous work, and tells whether it ended in time. If not, it was stopped at any point. */
export function runWithin(milliseconds: number, work: () => void): boolean {
  sandbox.work = work;
  try {
    script.runInContext(sandbox, { timeout: milliseconds });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    sandbox.work = undefined;
  }
}
