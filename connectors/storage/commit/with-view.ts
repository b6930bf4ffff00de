import { throwIfCancelled } from '../../../base/errors.ts';
import { cannotRead } from '../failures.ts';
import type { CommitContext } from '../storage.ts';
import type { QuerySnapshot } from './snapshot.ts';
import { CommittedView } from './view.ts';

const MAX_ATTEMPTS = 20;

interface ViewContext extends CommitContext {
  readonly snapshot?: QuerySnapshot | undefined;
}

/**
 * Runs `work`, whose listings then show no commit by half. The work is run again if a commit passes meanwhile.
 * Nested calls share one view. A query pins the folders that have had a commit, and with `expectsCommits` the others too.
 */
export async function withCommittedView<Context extends ViewContext, T>(
  context: Context,
  work: (context: Context & { readonly view: CommittedView }) => Promise<T>,
  expectsCommits = false,
): Promise<T> {
  if ('view' in context) return work(context as Context & { view: CommittedView });
  const { snapshot } = context;
  for (let attempt = 1; ; attempt++) {
    const view = new CommittedView(context);
    const result = work({ ...context, view });
    await result.catch(() => throwIfCancelled(context.signal));
    const pinned = view.heads.filter(({ number }) => number > 0 || expectsCommits);
    snapshot?.pin(pinned, context);
    const root = await view.changedRoot().catch((error) => result.then(() => Promise.reject(error)));
    if (root === undefined || (await view.hideLaterWrites())) {
      snapshot?.add(view.heads);
      return root === undefined ? result : work({ ...context, view });
    }
    if (attempt === MAX_ATTEMPTS) throw cannotRead('UNAVAILABLE', root, 'it is written faster than it can be listed');
  }
}
