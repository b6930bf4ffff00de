import { KernelError, messageOf, SpringbokError } from '../../base/index.ts';
import type { Task } from '../protocol.ts';
import { type OpenContext, selectSplits } from './select-splits.ts';

/** Whether the kernel speaks of a page that it cannot decode, without naming the file. */
function isDecodingFailure({ kind, problem }: KernelError): boolean {
  // The checks that scans put into their SQL name the file already.
  if (problem.includes("Cannot read '")) return false;
  if (kind === 'Invalid') return true;
  return ['Invalid Input', 'IO'].includes(kind) && /^.*(parquet|page|compress|dictionary|encod|corrupt)/i.test(problem);
}

/** If a task may have failed on damaged data, reads its splits one by one, and gives an error that names the one at fault. */
export async function blameDamagedSplit(error: unknown, task: Task, open: () => OpenContext): Promise<unknown> {
  if (!(error instanceof KernelError) || !isDecodingFailure(error)) return error;
  for (const input of task.sql) {
    if (typeof input === 'string' || input.kind !== 'scan' || input.connector !== 'files') continue;
    for (const split of input.splits) {
      const { context, cleanUp } = open();
      const failure = await selectSplits({ ...input, where: undefined }, [split], context)
        .then((rows) => context.kernel.run(`SELECT max(hash(*COLUMNS(*))) FROM (${rows})`, context.statement))
        .then(() => undefined, messageOf);
      await cleanUp().catch(() => undefined);
      if (context.signal.aborted) return error;
      if (failure)
        return new SpringbokError('BAD_DATA', `Cannot read ${split.label}, which may be damaged: ${failure}`);
    }
  }
  return error;
}
