import { SpringbokError, throwIfCancelled } from '../../kernel/index.ts';

export interface AdmissionLimits {
  /** How many large queries run at once. By default, as many as the daemons' memory has room for. */
  readonly maxRunning?: number | undefined;
  /** How many queries may wait. One more is refused. */
  readonly maxQueued?: number | undefined;
}

const DEFAULT_MAX_QUEUED = 100;
const MOST_RUNNING_BY_DEFAULT = 8;
/** What a large query needs on each daemon in order to spill rather than fail. */
const BYTES_PER_LARGE_QUERY = 250e6;
/** A query whose tables hold fewer values than this has a lane of its own, so that it never waits for a large one. */
const SMALL_QUERY_VALUES = 5e6;
const SMALL_LANE_SLOTS = 4;
/** A small query that runs longer than this makes way for the next, up to a number of such stragglers. */
const SMALL_QUERY_MS = 1000;
const MAX_STRAGGLERS = 12;

type Lane = 'small' | 'large';

interface Waiter {
  readonly lane: Lane;
  readonly signal: AbortSignal;
  admit(): void;
}

/** Decides when a server's queries start. Within a lane they start in the order of their arrival. */
export class Admission {
  readonly #limits: AdmissionLimits;
  readonly #daemonMemory: () => number;
  readonly #running = { small: 0, large: 0, straggler: 0 };
  readonly #queue = new Set<Waiter>();

  constructor(limits: AdmissionLimits, daemonMemory: () => number) {
    this.#limits = limits;
    this.#daemonMemory = daemonMemory;
  }

  /** Resolves, with what ends its turn, when a query over this many values may start. */
  async enter(values: number, signal: AbortSignal, tell: (text: string) => void): Promise<() => void> {
    throwIfCancelled(signal);
    const lane = values < SMALL_QUERY_VALUES ? 'small' : 'large';
    if (this.#hasRoom(lane) && ![...this.#queue].some((waiter) => waiter.lane === lane)) return this.#take(lane);
    const { maxQueued = DEFAULT_MAX_QUEUED } = this.#limits;
    if (this.#queue.size >= maxQueued) {
      const message = `The coordinator is busy, and its queue of ${maxQueued} queries is full. Try again later`;
      throw new SpringbokError('LIMIT_EXCEEDED', message);
    }
    if (lane === 'large') tell(`Queued, with ${this.#queue.size} waiting ahead`);
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#queue.delete(waiter);
        reject(signal.reason);
      };
      const waiter: Waiter = {
        lane,
        signal,
        admit: () => {
          signal.removeEventListener('abort', leave);
          resolve(this.#take(lane));
        },
      };
      signal.addEventListener('abort', leave, { once: true });
      this.#queue.add(waiter);
    });
  }

  /** Whether the query that entered with this signal is in the queue. */
  holds(signal: AbortSignal): boolean {
    return [...this.#queue].some((waiter) => waiter.signal === signal);
  }

  #hasRoom(lane: Lane): boolean {
    if (lane === 'small') return this.#running.small < SMALL_LANE_SLOTS;
    const fitting = Math.min(MOST_RUNNING_BY_DEFAULT, Math.floor(this.#daemonMemory() / BYTES_PER_LARGE_QUERY));
    return this.#running.large < (this.#limits.maxRunning ?? Math.max(1, fitting));
  }

  #take(lane: Lane): () => void {
    let countedAs: Lane | 'straggler' | undefined = lane;
    const countAs = (next: typeof countedAs): void => {
      if (countedAs) this.#running[countedAs]--;
      if (next) this.#running[next]++;
      countedAs = next;
      this.#admitWaiters();
    };
    const makeWay = (): void => {
      if (countedAs === 'small' && this.#running.straggler < MAX_STRAGGLERS) countAs('straggler');
    };
    const timer = setInterval(makeWay, SMALL_QUERY_MS).unref();
    this.#running[lane]++;
    return () => {
      clearInterval(timer);
      countAs(undefined);
    };
  }

  #admitWaiters(): void {
    for (const waiter of this.#queue) {
      if (!this.#hasRoom(waiter.lane)) continue;
      this.#queue.delete(waiter);
      waiter.admit();
    }
  }
}
