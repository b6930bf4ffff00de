import type { Dialect } from '../../settings.ts';
import { FORMS, SHARED_NAMES } from './functions/index.ts';

/** The functions that a dialect has beyond the kernel's own. Both have the same ones. */
export function addedFunctionNames(_dialect: Dialect): readonly string[] {
  return [
    ...[...FORMS.keys()].filter((name) => !SHARED_NAMES.has(name)),
    'kvgen',
    'effective_user',
    'logged_in_user',
  ].sort();
}
