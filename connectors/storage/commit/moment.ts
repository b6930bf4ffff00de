import { throwIfCancelled } from '../../../kernel/errors.ts';
import { cannotRead } from '../failures.ts';
import type { StorageContext } from '../storage.ts';
import { CommittedView } from './view.ts';

const MAX_ATTEMPTS = 20;

/**
 * Runs `work`, whose listings then show no commit by half. It is run again if one passes meanwhile. Calls within it
 * share its moment.
 */
export async function atOneMoment<Context extends StorageContext, T>(
  context: Context,
  work: (context: Context & { readonly view: CommittedView }) => Promise<T>,
): Promise<T> {
  if ('view' in context) return work(context as Context & { view: CommittedView });
  for (let attempt = 1; ; attempt++) {
    const view = new CommittedView(context);
    const result = work({ ...context, view });
    await result.catch(() => throwIfCancelled(context.signal));
    const root = await view.changedRoot().catch((error) => result.then(() => Promise.reject(error)));
    if (root === undefined) return result;
    if (attempt === MAX_ATTEMPTS) throw cannotRead('UNAVAILABLE', root, 'it is written faster than it can be listed');
  }
}
