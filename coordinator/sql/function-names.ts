import type { Dialect } from '../settings.ts';

/** The functions that a dialect has beyond the kernel's own. */
export function addedFunctionNames(_dialect: Dialect): readonly string[] {
  return ['kvgen'];
}
