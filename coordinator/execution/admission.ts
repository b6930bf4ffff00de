import { type AbortScope, deferred, SpringbokError, throwIfCancelled } from '../../base/index.ts';
import type { Tell } from '../request.ts';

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
/** A small query that runs longer than this is a straggler, and makes way for the next. */
const SMALL_QUERY_S = 1;
const MAX_STRAGGLERS = 12;
/** A large query that is not read for this long is paused, and makes way too. */
const PAUSE_S = 2;
/** When no more can make way, a query that is not read for this long is cancelled for the sake of the queue. */
const UNREAD_LIMIT_S = 15;

type Lane = 'small' | 'large';
type Place = Lane | 'straggler' | 'paused';

/** A query that has been admitted. */
interface Turn {
  readonly lane: Lane;
  readonly signal: AbortSignal;
  /** Settles when the query has given back its memory. */
  readonly ended: Promise<void>;
  place: Place;
  seconds: number;
  /** Set while the query's last item waits to be read. */
  unread: { seconds: number; isClientBehind(): boolean; cancel(reason: SpringbokError): void } | undefined;
}

const unreadFor = ({ unread }: Turn): number => unread?.seconds ?? 0;

interface Waiter {
  readonly lane: Lane;
  readonly signal: AbortSignal;
  admit(): void;
}

/** Decides when a server's queries start. Within a lane they start in the order of their arrival. */
export class Admission {
  readonly #limits: AdmissionLimits;
  readonly #daemonMemory: () => number;
  readonly #turns = new Set<Turn>();
  readonly #queue = new Set<Waiter>();

  constructor(limits: AdmissionLimits, daemonMemory: () => number) {
    this.#limits = limits;
    this.#daemonMemory = daemonMemory;
  }

  /** Resolves, with what ends its turn, when a query over this many values may start. */
  async enter(values: number, signal: AbortSignal, tell: Tell): Promise<() => void> {
    throwIfCancelled(signal);
    const lane = values < SMALL_QUERY_VALUES ? 'small' : 'large';
    if (this.#hasRoom(lane) && !this.#hasWaiter(lane)) return this.#take(lane, signal);
    const { maxQueued = DEFAULT_MAX_QUEUED } = this.#limits;
    if (this.#queue.size >= maxQueued) {
      const message = `The coordinator is busy, and its queue of ${maxQueued} queries is full. Try again later`;
      throw new SpringbokError('LIMIT_EXCEEDED', message);
    }
    if (lane === 'large') tell(`Queued, with ${this.#queue.size} waiting ahead`, 'queued');
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#queue.delete(waiter);
        reject(signal.reason);
      };
      const waiter: Waiter = {
        lane,
        signal,
        admit: () => {
          this.#queue.delete(waiter);
          signal.removeEventListener('abort', leave);
          resolve(this.#take(lane, signal));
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

  /**
   * Passes on the items of the statement that enters with this scope's signal, and notes when they are not read.
   * `isClientBehind` tells a client that reads nothing from a server that is busy with the last item.
   */
  async *follow<Item>(
    items: AsyncIterable<Item>,
    scope: AbortScope,
    isClientBehind = (): boolean => true,
  ): AsyncGenerator<Item> {
    for await (const item of items) {
      const turn = [...this.#turns].find(({ signal }) => signal === scope.signal);
      if (turn) turn.unread = { seconds: 0, isClientBehind, cancel: scope.abort };
      yield item;
      if (!turn) continue;
      turn.unread = undefined;
      // A paused query holds its memory already, so waiting for another turn would free none.
      if (turn.place === 'paused') turn.place = 'large';
    }
  }

  /** For a query that has run out of memory. Says whether an unread or cancelled query has given memory back. */
  async freeMemory(asker: AbortSignal): Promise<boolean> {
    const holders = [...this.#turns].filter(
      (turn) => turn.lane === 'large' && turn.signal !== asker && (turn.signal.aborted || unreadFor(turn) >= PAUSE_S),
    );
    const message = 'The query was cancelled: its client had stopped reading, and another query needed its memory';
    for (const turn of holders) turn.unread?.cancel(new SpringbokError('CANCELLED', message));
    await Promise.all(holders.map(({ ended }) => ended));
    return holders.length > 0;
  }

  #hasWaiter(lane: Lane): boolean {
    return [...this.#queue].some((waiter) => waiter.lane === lane);
  }

  #count(place: Place): number {
    return [...this.#turns].filter((turn) => turn.place === place).length;
  }

  #hasRoom(place: Place): boolean {
    if (place === 'small') return this.#count(place) < SMALL_LANE_SLOTS;
    if (place === 'straggler') return this.#count(place) < MAX_STRAGGLERS;
    const fitting = Math.floor(this.#daemonMemory() / BYTES_PER_LARGE_QUERY);
    const slots = this.#limits.maxRunning ?? Math.max(1, Math.min(MOST_RUNNING_BY_DEFAULT, fitting));
    // A paused query keeps its memory, which must not be what the running ones need.
    return this.#count(place) < (place === 'large' ? slots : Math.min(slots, fitting - slots));
  }

  #take(lane: Lane, signal: AbortSignal): () => void {
    const ended = deferred();
    const turn: Turn = { lane, signal, ended: ended.promise, place: lane, seconds: 0, unread: undefined };
    const timer = setInterval(() => {
      turn.seconds++;
      if (turn.unread) turn.unread.seconds = turn.unread.isClientBehind() ? turn.unread.seconds + 1 : 0;
      this.#makeWay();
      this.#cancelLongestUnread(lane);
    }, 1000).unref();
    this.#turns.add(turn);
    return () => {
      clearInterval(timer);
      this.#turns.delete(turn);
      ended.resolve();
      this.#makeWay();
    };
  }

  #makeWay(): void {
    for (const turn of this.#turns) {
      if (turn.place === 'small' && turn.seconds >= SMALL_QUERY_S && this.#hasRoom('straggler'))
        turn.place = 'straggler';
      if (turn.place === 'large' && unreadFor(turn) >= PAUSE_S && this.#hasRoom('paused')) turn.place = 'paused';
    }
    for (const waiter of this.#queue) if (this.#hasRoom(waiter.lane)) waiter.admit();
  }

  /** Cancels only if a queued query can then start, which none can while every running query is being read. */
  #cancelLongestUnread(lane: Lane): void {
    if (!this.#hasWaiter(lane)) return;
    const unread = [...this.#turns].filter((turn) => turn.lane === lane && unreadFor(turn) >= UNREAD_LIMIT_S);
    if (!unread.some(({ place }) => place === lane)) return;
    const message = `The query was cancelled: its client had read nothing for ${UNREAD_LIMIT_S} s while others were queued`;
    unread.sort((a, b) => unreadFor(b) - unreadFor(a))[0]?.unread?.cancel(new SpringbokError('CANCELLED', message));
  }
}
