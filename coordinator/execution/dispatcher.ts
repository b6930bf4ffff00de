import { setTimeout as sleep } from 'node:timers/promises';
import type { RecordBatch } from 'apache-arrow';
import { type AbortScope, abortScope, runAll, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import {
  type DaemonAddress,
  emptyReport,
  HEARTBEAT_TIMEOUT_MS,
  isByPosition,
  type Pull,
  type QueryHeader,
  type QueryReport,
  type SqlPart,
  type StoredInput,
  type StoredOutput,
  type Worker,
  wallClock,
} from '../../impalad/index.ts';
import type { Member } from './cluster.ts';
import type { ScopeFacts } from './scope-options.ts';
import { TaskRequest } from './sent-tasks.ts';

/** Running single tasks again cannot give the right rows, but running the whole query again can. */
export class RestartNeeded extends SpringbokError {
  constructor(message: string) {
    super('UNAVAILABLE', message);
  }
}

/** A task has failed as often as it may. */
export class RetriesUsedUp extends SpringbokError {
  constructor(cause: SpringbokError) {
    super('UNAVAILABLE', `${cause.message} (tried ${MAX_FAILURES} times)`, { cause });
  }
}

/** Failures for which a lost daemon is to blame are not counted: there can only be so many. */
const MAX_FAILURES = 3;
const FIRST_BACK_OFF_MS = 100;

interface Output {
  readonly pull: Pull;
  /** What the first run gave, which consumers may already have read. */
  readonly original: StoredOutput;
  copy: { readonly host: Member; readonly attempt: number; readonly result: StoredOutput };
  rerun?: Promise<void> | undefined;
}

/** The daemons that one attempt depends on, and its count of failures so far. */
export class TaskAttempt {
  readonly members = new Set<Member>();
  failures = 0;
}

const keyOf = ({ fragment, partition }: Pick<StoredInput, 'fragment' | 'partition'>): string =>
  `${fragment}/${partition}`;

/** A daemon can send heartbeats while one of its tasks does not stop, so its loss alone is no bound on this wait. */
async function releaseOn({ worker, lost }: Member, queryId: string): Promise<QueryReport> {
  const scope = abortScope(lost);
  const deadline = setTimeout(scope.abort, HEARTBEAT_TIMEOUT_MS);
  const report = await worker.release(queryId, scope.signal).catch(emptyReport);
  clearTimeout(deadline);
  scope.detach();
  return report;
}

/**
 * Sends one query's tasks to daemons, and sends them again when that fails. A plan names the daemons that were alive at
 * its start. When one is lost another stands in for it, and makes its stored outputs anew as they are needed.
 */
export class Dispatcher {
  retries = 0;
  /** The DataNode that each daemon is paired with. */
  dataNodes = new Map<Member, string | undefined>();
  /** What the query has asked of its daemons. */
  readonly requests: TaskRequest[] = [];
  readonly #scope: ScopeFacts;
  readonly #standIns = new Map<DaemonAddress, Member>();
  readonly #unfit = new Set<Member>();
  readonly #outputs = new Map<string, Output>();
  readonly #used = new Set<Member>();
  /** Of the daemons that have released the query by themselves. */
  readonly #reports = new Map<Member, QueryReport>();
  #attempts = 0;
  #released: Promise<Array<readonly [Member, QueryReport]>> | undefined;

  constructor(scope: ScopeFacts) {
    this.#scope = scope;
  }

  /** The daemons that have been sent any of the query's work, and are not lost. */
  get busyDaemons(): Member[] {
    return [...this.#used].filter((member) => !member.lost.aborted && !this.#reports.has(member));
  }

  /** For a daemon that cannot see all the files that others were given. */
  neverStandIn(member: Member): void {
    this.#unfit.add(member);
  }

  async store(pull: Pull, signal: AbortSignal): Promise<StoredOutput> {
    const copy = await this.#storeCopy(pull, signal);
    this.#outputs.set(keyOf(pull.task), { pull, original: copy.result, copy });
    return copy.result;
  }

  /** Any other request, on the daemon or on its stand-in. */
  request<T>(
    address: DaemonAddress,
    signal: AbortSignal,
    send: (worker: Worker, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return this.retrying(signal, async (attempt) => {
      const host = this.#hostOf(address, attempt);
      const scope = abortScope(signal, host.lost);
      return send(host.worker, scope.signal).finally(scope.detach);
    });
  }

  /** One attempt at a task's rows. The caller decides what a failure means for the rows that it has taken. */
  async *stream(
    pull: Pull,
    attempt: TaskAttempt,
    signal: AbortSignal,
    header: QueryHeader = this.#scope.header,
    isOnlyTask = false,
  ): AsyncGenerator<RecordBatch> {
    const request = new TaskRequest();
    const { host, task } = await this.#locate(pull, attempt, request, signal);
    const scope = this.#start(request, attempt, signal);
    let report: QueryReport | undefined;
    const onReleased = (given: QueryReport): void => {
      report = given;
    };
    try {
      for await (const batch of host.worker.stream(
        header,
        task,
        false,
        scope.signal,
        isOnlyTask ? onReleased : undefined,
      )) {
        request.rows += batch.numRows;
        yield batch;
      }
      if (report) this.#reports.set(host, report);
      request.end(true);
    } finally {
      request.end(false);
      scope.detach();
    }
  }

  async retrying<T>(signal: AbortSignal, action: (attempt: TaskAttempt) => Promise<T>): Promise<T> {
    for (const attempt = new TaskAttempt(); ; ) {
      try {
        return await action(attempt);
      } catch (error) {
        await this.recover(error, attempt, signal);
      }
    }
  }

  /** Resolves when another attempt is worth making, and otherwise throws. The user's own errors are never retried. */
  async recover(error: unknown, attempt: TaskAttempt, signal: AbortSignal): Promise<void> {
    throwIfCancelled(signal);
    // A daemon that shuts down cancels its tasks.
    const mayPass = error instanceof SpringbokError && (error.code === 'UNAVAILABLE' || error.code === 'CANCELLED');
    if (!mayPass || error instanceof RestartNeeded || error instanceof RetriesUsedUp) throw error;
    const { cluster, coordinator } = this.#scope.options;
    const remote = [...attempt.members].filter((member) => member !== coordinator);
    attempt.members.clear();
    const isAnyLost = (): boolean => remote.some(({ lost }) => lost.aborted);
    if (!isAnyLost()) await Promise.all(remote.map((member) => cluster.probe(member)));
    if (!isAnyLost()) {
      if (++attempt.failures >= MAX_FAILURES) throw new RetriesUsedUp(error);
      const delay = FIRST_BACK_OFF_MS * 4 ** (attempt.failures - 1);
      await sleep(delay, undefined, { signal }).catch(() => throwIfCancelled(signal));
    }
    this.retries++;
  }

  /** Frees the query on the other processes. A daemon that misses the request is told at its next heartbeat. */
  releaseDaemons(): Promise<Array<readonly [Member, QueryReport]>> {
    const { daemons, hasCluster, header } = this.#scope;
    this.#released ??= Promise.all(
      (hasCluster ? daemons : []).map(async (member) => {
        const isHolding = this.#used.has(member) && !member.lost.aborted;
        return [
          member,
          this.#reports.get(member) ?? (isHolding ? await releaseOn(member, header.id) : emptyReport()),
        ] as const;
      }),
    );
    return this.#released;
  }

  /** The request's scope ends with the loss of any daemon that the attempt depends on. */
  #start(request: TaskRequest, { members }: TaskAttempt, signal: AbortSignal): AbortScope {
    request.startedAt = wallClock();
    if (request.tasks.length > 0) this.requests.push(request);
    return abortScope(signal, ...[...members].map(({ lost }) => lost));
  }

  #hostOf(address: DaemonAddress, attempt: TaskAttempt): Member {
    const { daemons, options } = this.#scope;
    let host =
      this.#standIns.get(address) ?? daemons.find((member) => member.address === address) ?? options.coordinator;
    if (host.lost.aborted) {
      const burdenOf = (member: Member): number =>
        [...this.#standIns.values()].filter((other) => other === member).length;
      const fit = daemons.filter((member) => !member.lost.aborted && !this.#unfit.has(member));
      const [standIn] = fit.sort((a, b) => burdenOf(a) - burdenOf(b));
      const cause = (host.lost.reason as SpringbokError).message;
      if (!standIn) throw new RestartNeeded(cause);
      options.tell(`${cause}. Its work runs again on ${standIn.address.name}`);
      this.#standIns.set(address, standIn);
      this.retries++;
      host = standIn;
    }
    attempt.members.add(host);
    this.#used.add(host);
    return host;
  }

  /** The task as it must be sent now: every daemon in it replaced by its stand-in, and every output that it reads there. */
  async #locate(
    { from, task }: Pull,
    attempt: TaskAttempt,
    request: TaskRequest,
    signal: AbortSignal,
  ): Promise<{ host: Member; task: Pull['task'] }> {
    const host = this.#hostOf(from, attempt);
    request.add(host, task);
    const sql = await runAll(task.sql, signal, async (part): Promise<SqlPart> => {
      if (typeof part === 'string') return part;
      if (part.kind === 'stored') return { ...part, attempt: await this.#attemptOf(part, host) };
      if (part.kind === 'scan') return host.address === from ? part : { ...part, dataNode: this.dataNodes.get(host) };
      const located = await runAll(part.pulls, signal, (pull) => this.#locate(pull, attempt, request, signal));
      return { ...part, pulls: located.map((pull) => ({ from: pull.host.address, task: pull.task })) };
    });
    return { host, task: { ...task, sql } };
  }

  async #attemptOf(input: StoredInput, host: Member): Promise<number> {
    const output = this.#outputs.get(keyOf(input)) as Output;
    if (output.copy.host !== host && !host.lost.aborted) {
      // Other tasks wait for the same rerun, so it follows the query's signal and not this task's.
      output.rerun ??= this.#storeCopy(output.pull, this.#scope.signal).then((copy) => {
        output.copy = copy;
        output.rerun = undefined;
      });
      await output.rerun;
      return this.#attemptOf(input, host);
    }
    const [first, now] = [output.original.checksum, output.copy.result.checksum];
    const keepsOrder = output.copy.result === output.original || (first !== undefined && first.order === now?.order);
    if (first?.rows !== now?.rows || (isByPosition(input.share) && !keepsOrder)) {
      throw new RestartNeeded('A daemon was lost, and its part of the query gave other rows when it ran again');
    }
    return output.copy.attempt;
  }

  #storeCopy(pull: Pull, signal: AbortSignal): Promise<Output['copy']> {
    return this.retrying(signal, async (attempt) => {
      const request = new TaskRequest();
      const { host, task } = await this.#locate(pull, attempt, request, signal);
      const number = ++this.#attempts;
      const scope = this.#start(request, attempt, signal);
      try {
        const result = await host.worker.store(this.#scope.header, { ...task, attempt: number }, scope.signal);
        request.rows = result.rows;
        request.end(true);
        return { host, attempt: number, result };
      } finally {
        request.end(false);
        scope.detach();
      }
    });
  }
}
