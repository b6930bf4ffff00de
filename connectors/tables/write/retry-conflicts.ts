import { SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { claimTurn } from '../../storage/commit/turn.ts';
import { withWriteId } from '../../storage/write-ids.ts';
import type { Tell } from '../table-write.ts';

const MAX_ATTEMPTS = 8;

/** Runs a statement again while others come first. After a loss, the statement claims its turn in that folder. */
export function retryConflicts<T>(
  context: PlanContext,
  tell: Tell,
  run: (context: PlanContext) => Promise<T>,
): Promise<T> {
  return withWriteId(async (id) => {
    const turn = context.turn ?? id;
    const turnEnds = new Map<string, () => Promise<void>>();
    try {
      for (let attempt = 1; ; attempt++) {
        try {
          return await run(attempt === 1 ? context : { ...context, turn });
        } catch (error) {
          if (!(error instanceof Conflict)) throw error;
          const { message, root } = error;
          if (attempt === MAX_ATTEMPTS) {
            const advice = 'This one changed nothing: run it again';
            throw new SpringbokError('UNAVAILABLE', `${message}, ${MAX_ATTEMPTS} times over. ${advice}`);
          }
          tell(`${message}. The statement starts again`);
          if (root !== undefined) turnEnds.set(root, await claimTurn(root, turn, context));
        }
      }
    } finally {
      await Promise.all([...turnEnds.values()].map((end) => end()));
    }
  });
}
