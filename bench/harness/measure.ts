import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../test/support/answers.ts';
import { expectedAnswers } from './check.ts';
import { Entrant, type Entry } from './entrant.ts';
import type { ContenderResult } from './results.ts';
import { Scope } from './scope.ts';
import { type Plan, variantsOf } from './suite.ts';

const QUIET_WINDOW_MS = 50;
/** One step of Linux's count. */
const QUIET_CPU_MS = 10;
const MAX_WAIT_AFTER_QUERY_MS = 3000;
/** After so many passes, the hot tier has all that it will get. */
const QUIET_PASSES = 4;
const MAX_WAIT_AFTER_PASS_MS = 600_000;

/** A JVM goes on compiling after its answer, and Springbok fills its hot tier. That would count against the next engine. */
async function untilQuiet(entrant: Entrant, isAfterPass = false): Promise<void> {
  const isPatient = isAfterPass && !entrant.entry.contender.isPeer;
  let quiet = 0;
  for (
    let waited = 0;
    waited < (isPatient ? MAX_WAIT_AFTER_PASS_MS : MAX_WAIT_AFTER_QUERY_MS);
    waited += QUIET_WINDOW_MS
  ) {
    const before = entrant.cpuMs();
    await sleep(QUIET_WINDOW_MS);
    quiet = entrant.cpuMs() - before <= QUIET_CPU_MS ? quiet + 1 : 0;
    if (quiet === (isPatient ? 4 : 1)) return;
  }
}

/**
 * The engines take turns at each query, so that a change in the machine's speed meets them all alike. Each query and pass
 * starts with another, as the first may have to bring files back into memory. Only a pass with a number counts.
 */
async function runPass({ queries, clients = 1 }: Plan, entrants: readonly Entrant[], pass?: number): Promise<void> {
  for (const [at, turn] of (clients > 1 ? [queries] : queries.map((query) => [query])).entries()) {
    const first = (at + (pass ?? 0)) % entrants.length;
    for (const entrant of [...entrants.slice(first), ...entrants.slice(0, first)]) {
      await entrant.run(turn, clients, pass !== undefined);
      if (entrants.length > 1 && entrant.entry.contender.isPeer) await untilQuiet(entrant);
    }
  }
}

async function start(entrants: readonly Entrant[], scope: Scope): Promise<void> {
  for (const entrant of entrants) {
    await entrant.start(scope);
    await untilQuiet(entrant);
  }
}

/** Runs a first pass, each engine's warm-ups, and the passes that count. */
export async function measure(plan: Plan, entries: readonly Entry[], timeout: number): Promise<ContenderResult[]> {
  const entrants: Entrant[] = [];
  for (const entry of entries) {
    const referenceOf = entry.contender.referenceOf ?? plan.referenceOf;
    const answers: Answer[][] = [];
    for (const query of entry.queries) answers.push(await expectedAnswers(variantsOf(query).map(referenceOf)));
    entrants.push(new Entrant(entry, answers, timeout));
  }
  const passes = Math.max(1, ...entries.map(({ runs }) => runs));
  const inPass = (pass: number): Entrant[] => entrants.filter(({ entry }) => pass < Math.max(1, entry.runs));
  if (plan.restarts) {
    for (let pass = 0; pass < passes; pass++) {
      await Scope.run((scope) => start(inPass(pass), scope).then(() => runPass(plan, inPass(pass), pass)));
    }
  } else {
    await Scope.run(async (scope) => {
      await start(entrants, scope);
      const warmed = entrants.filter(({ entry }) => entry.runs > 0);
      // Each makes its first pass alone and without a pause, or Springbok would fill its hot tier in the others' turns.
      for (const entrant of warmed) {
        for (let pass = 0; pass <= entrant.entry.warmups; pass++) {
          await runPass(plan, [entrant]);
          if (pass < QUIET_PASSES || pass === entrant.entry.warmups) await untilQuiet(entrant, true);
        }
      }
      for (let pass = 0; pass < passes; pass++) await runPass(plan, inPass(pass), pass);
    });
  }
  return entrants.map(({ result }) => result);
}
