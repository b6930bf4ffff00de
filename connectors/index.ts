import { loadOnce } from '../base/index.ts';

/** An async function whose module loads when it is first called, which keeps the start quick. */
function onFirstUse<Module extends Record<Name, (...values: never[]) => Promise<unknown>>, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
): Module[Name] {
  const loaded = loadOnce(load);
  return (async (...values: never[]) => (await loaded())[name](...values)) as Module[Name];
}

export const writeToSink = onFirstUse(() => import('./tables/write/deliver.ts'), 'writeToSink');

export const inspectFile = onFirstUse(() => import('./tables/scan/profiles.ts'), 'inspectFile');
export const resolveFiles = onFirstUse(() => import('./tables/paths/snapshot.ts'), 'resolveFiles');
export const listFiles = onFirstUse(() => import('./tables/listing/listing.ts'), 'listFiles');
