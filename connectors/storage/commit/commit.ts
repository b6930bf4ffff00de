import { throwIfCancelled } from '../../../base/errors.ts';
import { hasCode, mapBounded } from '../../../base/index.ts';
import { displayLocation } from '../locations.ts';
import type { CommitContext } from '../storage.ts';
import { backOff, cleanUpSignal } from '../timeouts.ts';
import { hasEnded, withWriteId } from '../write-ids.ts';
import { type Change, checkPossible, checkStaged } from './change.ts';
import { Conflict, OutcomeUnknown } from './conflict.ts';
import { awaitWriter, counts, finish } from './finish.ts';
import { append, type Head, markDone, PARALLEL_CHANGES, type RecordDraft, readHead } from './log.ts';
import { isOthersTurn } from './turn.ts';

const MAX_ATTEMPTS = 100;

/** Takes the next number with an empty commit, so that a delayed commit can no longer land there. */
function fence(head: Head, context: CommitContext): Promise<void> {
  return withWriteId((write) => append(head, { write }, context));
}

/** The log with its last commit finished, or given up if its leader never committed. */
async function settle(root: string, context: CommitContext): Promise<Head> {
  for (;;) {
    const head = await awaitWriter(root, context, true);
    if (head.isDone || !head.record) return head;
    const { leader } = head.record;
    const leading = leader ? await readHead(leader.root, context, true) : head;
    if (leader && leading.number === leader.number - 1) await fence(leading, context);
    else if (counts(head.record, leading)) await finish(head, context, 'writer');
    else await markDone(head, context);
  }
}

/** The logs once their last commits are finished, and no statement that has lost before is ahead of this one. */
async function awaitTurn(changes: readonly Change[], context: CommitContext): Promise<Head[]> {
  const since = Date.now();
  for (let round = -2; ; round++) {
    const heads = await mapBounded(changes, PARALLEL_CHANGES, ({ root }) => settle(root, context));
    if (!heads.some((head) => isOthersTurn(head, context.turn, since))) return heads;
    await backOff(Math.min(round, 2), context.signal);
  }
}

function draftOf(write: string, { add, remove, purges, keepsFolders, redefines }: Change, head: Head): RecordDraft {
  return {
    ...{ write, add, remove, purges, keepsFolders, discard: head.entries.map(({ name }) => name).filter(hasEnded) },
    ...(remove.length > 0 || redefines ? { lastRewrite: head.number + 1 } : {}),
    ...(redefines ? { definedBy: write } : {}),
  };
}

/** The commit point. Gives the log after the commit, or undefined if another write took the number. */
async function decide(before: Head, draft: RecordDraft, context: CommitContext): Promise<Head | undefined> {
  const failure: unknown = await append(before, draft, context).catch((error) => error);
  const mayYetLand = hasCode(failure, 'UNAVAILABLE');
  let after: Head;
  try {
    if (mayYetLand) await fence(before, context);
    after = await readHead(before.root, context, true);
  } catch (error) {
    throw new OutcomeUnknown(before.root, failure ?? error);
  }
  const writes = after.record ? [after.record.write, ...after.record.earlier] : [];
  const taker = writes[after.number - before.number - 1];
  if (taker === draft.write) return after;
  if (failure && !mayYetLand) throw failure;
  if (taker === undefined && after.number > before.number) throw new OutcomeUnknown(before.root, 'many followed it');
  return undefined;
}

/** The first folder's record decides. The other folders get their records first, which keeps other writes out. */
async function tryCommit(
  write: string,
  changes: readonly Change[],
  heads: readonly Head[],
  context: CommitContext,
): Promise<Head | undefined> {
  const drafts = changes.map((change, index) => draftOf(write, change, heads[index] as Head));
  const [head, ...others] = heads as [Head, ...Head[]];
  const leader = { root: head.root, number: head.number + 1 };
  const prepared: Head[] = [];
  const giveUp = (): Promise<unknown> =>
    Promise.allSettled(prepared.map((follower) => markDone(follower, { ...context, signal: cleanUpSignal() })));
  try {
    await mapBounded(others, PARALLEL_CHANGES, async (before, index) => {
      await append(before, { ...(drafts[index + 1] as RecordDraft), leader }, context);
      const after = await readHead(before.root, context);
      if (after.record?.write === write) prepared.push(after);
    });
    throwIfCancelled(context.signal);
    const draft = { ...(drafts[0] as RecordDraft), followers: others.map(({ root }) => root) };
    const after = prepared.length === others.length ? await decide(head, draft, uncancellable(context)) : undefined;
    if (!after) await giveUp();
    return after;
  } catch (error) {
    if (!(error instanceof OutcomeUnknown)) await giveUp();
    throw error;
  }
}

function uncancellable(context: CommitContext): CommitContext {
  return { ...context, signal: new AbortController().signal };
}

/**
 * Makes all the changes or none. `validate` runs when no other commit can come before this one, and is told the number
 * that this commit is to have in the first folder. Gives the failure, if there is one, that left the commit for the
 * next reader or writer to finish.
 */
export async function commit(
  write: string,
  changes: readonly Change[],
  validate: (number: number) => Promise<void>,
  context: CommitContext,
): Promise<unknown> {
  if (!changes[0]) return validate(0);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const heads = await awaitTurn(changes, context);
    await validate((heads[0] as Head).number + 1);
    for (const change of changes)
      await Promise.all([checkPossible(change, context), checkStaged(write, change, context)]);
    const after = await tryCommit(write, changes, heads, context);
    // If another commit has followed already, its writer has finished this one.
    if (after && after.record?.write !== write) return undefined;
    if (after) return finish(after, uncancellable(context), 'writer').catch((error) => error);
    await backOff(Math.min(attempt - 2, 2), context.signal);
  }
  const { root } = changes[0];
  throw new Conflict(`Other writes to '${displayLocation(root)}' kept coming first`, root);
}

/** After the fence, each write that has passed its `validate` has either been finished or must pass it again. */
export async function fenceWriters(root: string, context: CommitContext): Promise<void> {
  await fence(await settle(root, context), context);
  await settle(root, context);
}
