import { SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { claimTurn } from '../../storage/commit/turn.ts';
import { withWriteId } from '../../storage/write-ids.ts';
import type { Tell } from '../table-write.ts';

const MAX_TRIES = 8;

/** Runs a statement again while others come first. After its first loss it has its turn in the folder that it lost. */
export function retryConflicts<T>(
  context: PlanContext,
  tell: Tell,
  run: (context: PlanContext) => Promise<T>,
): Promise<T> {
  return withWriteId(async (id) => {
    const turn = context.turn ?? id;
    const turnEnds = new Map<string, () => Promise<void>>();
    try {
      for (let tries = 1; ; tries++) {
        try {
          return await run(tries === 1 ? context : { ...context, turn });
        } catch (error) {
          if (!(error instanceof Conflict)) throw error;
          const { message, root } = error;
          if (tries === MAX_TRIES)
            throw new SpringbokError(
              'UNAVAILABLE',
              `${message}, ${MAX_TRIES} times over. This one changed nothing: run it again`,
            );
          tell(`${message}. The statement starts again`);
          if (root !== undefined) turnEnds.set(root, await claimTurn(root, turn, context));
        }
      }
    } finally {
      await Promise.all([...turnEnds.values()].map((end) => end()));
    }
  });
}
