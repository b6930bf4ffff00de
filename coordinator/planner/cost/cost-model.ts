/**
 * The planner's cost model.
 *
 * A cost is CPU time in nanoseconds. Each choice of the planner compares two ways to get the same rows, so a wrong cost
 * loses time and never changes a result. Costs are of two kinds:
 *
 * - Fixed costs come with every exchange, whatever its size: a task on each daemon to store the rows, and a request
 *   between every two daemons to pull them. They are thousands of times the cost of a row, so small work is better
 *   repeated on every daemon, or done on one, than shared out.
 * - The other costs grow with the rows: decoding, moving, and putting them in hash tables.
 *
 * A choice between spreading work and doing it on one daemon compares that daemon's time. A choice between two ways to
 * spread it compares the time of all daemons together.
 *
 * With `SET shortcuts = false`, or a forced join distribution, small tables are planned as large ones would be: an
 * exchange then counts as a single request.
 */

/** `npx tsx bench/unit-costs.ts` measures these. Only their ratios matter. */
export const UNIT_COSTS = {
  /** A request for a few stored rows, at both ends, with its kernel statement. */
  request: 1_500_000,
  /** A task that stores a few rows: its request, planning its SQL in the kernel, and measuring and dropping its table. */
  task: 5_000_000,
  /** Binding a scan and reading its footers. */
  openScan: 400_000,
  /** A constant in a list of keys: printing, parsing and binding it. */
  listedKey: 7000,
  /** Decoding a value of Parquet, and unpacking a byte of its pages. A scan pays both. */
  decodeValue: 3,
  unpackByte: 1,
  /** Checking and searching the text that a byte of pages holds. */
  searchByte: 3,
  /** A byte through an exchange: stored, exported as Arrow, sent and imported. */
  moveByte: 6,
  /** The storing alone. */
  storeByte: 1,
  /** Hashing a row's key, or looking it up in a small hash table. */
  hashRow: 5,
  /** Putting a row in a join's hash table. */
  buildRow: 30,
  /** Putting a row in an aggregate's hash table of many groups, or sorting it. */
  groupRow: 60,
  /** Comparing two values. */
  compare: 0.5,
} as const;

const {
  request,
  task,
  openScan,
  listedKey,
  decodeValue,
  unpackByte,
  searchByte,
  moveByte,
  storeByte,
  hashRow,
  buildRow,
  groupRow,
  compare,
} = UNIT_COSTS;

/** What one daemon may be given of rows that are not shared out, such as a join's copied side. Time alone sets no bound. */
const MAX_UNSHARED_BYTES = 256 << 20;
/** What a choice that rests on a guessed filter may lose, should the filter keep every row. */
const MAX_REGRET = 100 * task;

/** A row of which nothing is known, and a join's key. */
const ROW_BYTES = 36;
const KEY_BYTES = 8;
/** Moving a row to another daemon, and grouping or sorting it there. */
const handleRow = ROW_BYTES * moveByte + groupRow;

export interface Size {
  readonly rows: number;
  readonly bytes: number;
}

/** A join's hash table, which stores the rows too. */
const buildCost = ({ rows, bytes }: Size): number => rows * buildRow + bytes * storeByte;

/** Reading a scan whole. */
export const scanCost = (values: number, bytes: number): number => openScan + values * decodeValue + bytes * unpackByte;

/** Reading it from the hot tier, where a value costs little beside what is then done with its row. */
export const hotScanCost = (rows: number, values: number): number => openScan + values * compare + rows * hashRow;

/** Whether work costs no more than the task that would store its rows, so that each daemon may as well repeat it. */
export const isCheapToRepeat = (cost: number): boolean => cost <= task;

/** Whether storing rows first costs little beside moving them, as for a scan that a limit may stop. */
export const isCheapToStore = (rows: number): boolean => rows * KEY_BYTES * moveByte <= task;

/** Whether a hash table of these rows costs more than the task that would show that it is not needed. */
export const isCostlyToBuild = (rows: number): boolean => rows * buildRow > task;

/** Every moved row is tested against both ends of each range of a task. Beyond this many, hashing the row is cheaper. */
export const MAX_RANGES_PER_TASK = (2 * hashRow) / compare;

/** A runtime filter's list of keys may spare a source nearly all its reading, so the list may cost a few tasks. */
export const MAX_LISTED_KEYS = Math.round((7 * task) / listedKey);

/**
 * The most rows whose keys are looked through for such a list, which means grouping them. For files that the kernel reads
 * in place it prunes by itself, so there a list may cost only as much as a request.
 */
export const maxRowsToList = (readsInPlace: boolean): number => (readsInPlace ? request / listedKey : task / groupRow);

/** Whether a column of a table takes longer to decode than it takes to store a join's keys and ask for their range. */
export const isWorthPruning = (rows: number): boolean => rows * decodeValue > task + request;

/** The costs that depend on the number of daemons. */
export class CostModel {
  readonly #daemons: number;
  readonly #takesShortcuts: boolean;

  constructor(daemons: number, takesShortcuts: boolean) {
    this.#daemons = daemons;
    this.#takesShortcuts = takesShortcuts;
  }

  /**
   * The most rows that go to one daemon in the place of a shuffle. That daemon then handles the others' shares too, and is
   * spared the shuffle's fixed cost. It comes to some 45,000 rows among a few daemons, and grows with the cluster.
   */
  get maxGatheredRows(): number {
    return this.#exchangeOnEach / (handleRow * this.#othersShare);
  }

  /** Whether a guess that these rows will be few may be acted on. If it is wrong, one daemon handles them all. */
  mayTrustGuess(rowsIfWrong: number): boolean {
    return rowsIfWrong * handleRow <= MAX_REGRET;
  }

  /** Whether one daemon may take this many rows from every other, for a limit. It holds them at once, and they may be wide. */
  mayGatherFromEach(rows: number): boolean {
    return rows * this.#daemons * 4 * ROW_BYTES <= MAX_UNSHARED_BYTES;
  }

  /** Whether every daemon may get this many rows from both ends of every other's range, for a window. */
  mayCopyEnds(rows: number): boolean {
    return this.mayGatherFromEach(2 * rows * this.#daemons);
  }

  /**
   * Whether an aggregate is shuffled by the few keys of a window above it, which spares that window its own shuffle. With
   * two keys for each daemon, the busiest seldom has over twice its share, which costs about as much as the second shuffle.
   */
  mayShareShuffle(keys: number): boolean {
    return keys >= 2 * this.#daemons;
  }

  /**
   * Whether a join without keys compares so many pairs that sharing them out pays. That takes two exchanges, one for each
   * side, and must pay twice over, as the count of pairs is a product of guesses.
   */
  isWorthSpreading(pairs: number): boolean {
    return pairs * compare * this.#othersShare > 2 * 2 * (task + request * this.#daemons);
  }

  /** Sharing rows out by a key. Each row moves once, unless both sides of a join are sorted alike, and it is only stored. */
  shuffle({ bytes }: Size, isStored: boolean, isSortedAlike = false): number {
    return this.#exchange(this.#daemons, isStored) + bytes * (isSortedAlike ? storeByte : moveByte);
  }

  /** A two-phase aggregate's exchange: its partial results move, and are grouped a second time. */
  shuffleAndMerge(partials: Size): number {
    return this.shuffle(partials, false) + partials.rows * groupRow;
  }

  /**
   * Sharing a scan's rows out by a key with no exchange: every daemon reads them all, and keeps its own. Decoding a value
   * costs a tenth of moving it, so this wins among a few daemons, unless filters and joins drop most rows before they move.
   */
  rescan(wholeScan: number, scannedRows: number, searchedBytes: number): number {
    return (this.#daemons - 1) * (wholeScan + scannedRows * hashRow + searchedBytes * searchByte);
  }

  /** Giving all of a join's side to each of the other's tasks, which each build the hash table that one would have. */
  broadcast(side: Size, targets: number, isStored: boolean): number {
    const { bytes } = side;
    const cost = this.#exchange(targets, isStored) + targets * bytes * moveByte + (targets - 1) * buildCost(side);
    return cost + this.#penalty(bytes);
  }

  /** As `broadcast`, but each task reads the side for itself. */
  replicate(side: Size, targets: number, wholeScans: number): number {
    return (targets - 1) * (wholeScans + buildCost(side)) + this.#penalty(side.bytes);
  }

  /** Whether moving these bytes costs no more than the request for them. */
  isCheapToMove(bytes: number): boolean {
    return bytes * moveByte <= request;
  }

  /**
   * Whether one daemon should collect a broadcast's rows and pass them on. That spares most of the requests between every
   * two daemons, but takes one more task, which sends all the copies by itself.
   */
  isWorthRelaying(bytes: number, holders: number, targets: number): boolean {
    const spared = holders * targets - holders - targets;
    return this.#takesShortcuts && spared * request > task + targets * bytes * moveByte;
  }

  /**
   * Whether stored rows are sorted by their consumer, so that each pull reads one stretch of them. Otherwise every pull
   * passes over the column that names each row's consumer.
   */
  get sortsByConsumer(): boolean {
    return this.#daemons * decodeValue > groupRow;
  }

  /** Whether rows that are already stored are stored again with their consumers, so that no pull hashes them all. */
  isWorthRepartitioning({ rows, bytes }: Size): boolean {
    const hashing = (this.#daemons - 1) * rows * hashRow;
    return hashing > this.#daemons * task + bytes * storeByte + this.#daemons * rows * decodeValue;
  }

  /** Whether grouping a task's rows to no purpose would cost several times as much as storing and sampling them first. */
  isWorthSampling(taskRows: number): boolean {
    return taskRows * groupRow > 4 * (task + request);
  }

  /** A runtime filter as a semi join: every daemon gets the keys and builds their table. */
  semiJoinFilter(keys: number, probedRows: number): number {
    return this.#daemons * keys * (KEY_BYTES * moveByte + buildRow) + probedRows * hashRow;
  }

  /**
   * A runtime filter as a Bloom filter, whose parts take one more exchange, from every daemon to every daemon. Testing a bit
   * in SQL takes three times as long as the kernel's own look-up in a semi join.
   */
  bloomFilter(keys: number, filterBytes: number, probedRows: number): number {
    if (filterBytes * this.#daemons > MAX_UNSHARED_BYTES) return Infinity;
    const parts = this.#daemons ** 2 * filterBytes * moveByte;
    return (
      this.#daemons * this.#exchangeOnEach * Number(this.#takesShortcuts) + parts + (keys + 3 * probedRows) * hashRow
    );
  }

  /** What is spared if these rows are dropped before a shuffle: they are neither moved nor looked up. */
  dropping({ rows, bytes }: Size): number {
    return bytes * moveByte + rows * hashRow;
  }

  /** A side that is too large to copy stays comparable, as a join without keys has no other way. */
  #penalty(copiedBytes: number): number {
    return copiedBytes > MAX_UNSHARED_BYTES ? Number.MAX_SAFE_INTEGER : 0;
  }

  /** The share of all rows that a daemon does not hold. One daemon alone is planned for as one of two. */
  get #othersShare(): number {
    return 1 - 1 / Math.max(2, this.#daemons);
  }

  /** An exchange's fixed cost on one daemon: its task, and a pull from each other daemon. */
  get #exchangeOnEach(): number {
    return this.#takesShortcuts ? task + request * (this.#daemons - 1) : request * this.#othersShare;
  }

  #exchange(consumers: number, isStored: boolean): number {
    if (!this.#takesShortcuts) return request;
    return (isStored ? 0 : this.#daemons * task) + consumers * (this.#daemons - 1) * request;
  }
}
