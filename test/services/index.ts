import type { ServiceName, services } from './catalog.ts';
import { currentTestRun, up } from './lifecycle.ts';
import { unlessToolMissing } from './support/tools.ts';

export type { ServiceName };
export type ServiceEnv<Name extends ServiceName> = Awaited<ReturnType<(typeof services)[Name]['start']>>;

/**
 * Starts a service unless it is up, and returns its exports without touching `process.env`.
 * Call it at the top level of a test file, where no time-out applies, and use `describe.skipIf(!env)`:
 * when a tool is missing it prints what to install and returns undefined, or throws if `CI` is set.
 */
export function requireService<Name extends ServiceName>(name: Name): Promise<ServiceEnv<Name> | undefined> {
  return unlessToolMissing(name, () => up(name, currentTestRun()) as Promise<ServiceEnv<Name>>);
}
