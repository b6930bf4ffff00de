import { Refusal } from '../file-errors.ts';
import { FIRST_GREGORIAN_DAY, julianShift } from '../julian.ts';
import { outOfRange } from './integers.ts';
import type { OffsetAt } from './zone-offsets.ts';

const WORD = 2 ** 32;
const DAY_SECONDS = 86_400;
/** Seconds count from the moment at which 2015 began in the writer's zone. */
const EPOCH = Date.UTC(2015, 0) / 1000;
/** The kernel's microseconds and nanoseconds reach a little further. */
const MAX_SECONDS = { micros: 9.2e12, nanos: 9_223_372_035 };
/** By the three bits that say how many zeros were cut from the nanoseconds. */
const ZEROS = Float64Array.of(1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8);

const REMEDY = "Use read_orc(..., timestamps_as => 'timestamp_ns') to keep them, or 'timestamp' to drop them";

export interface Clock {
  readonly column: string;
  readonly offsetAt: OffsetAt;
  readonly isJulian: boolean;
  /** What becomes of nanoseconds. */
  readonly nanoseconds: 'keep' | 'drop' | 'refuse';
}

/** Turns 64-bit seconds, in place, into the time that the writer's clock showed, in microseconds or nanoseconds since 1970. */
export function joinTimestamps(words: Int32Array, fractions: Int32Array, clock: Clock): void {
  const { column, offsetAt, isJulian, nanoseconds } = clock;
  const keeps = nanoseconds === 'keep';
  const units = keeps ? 1e9 : 1e6;
  const epoch = EPOCH - offsetAt(EPOCH - offsetAt(EPOCH));
  for (let at = 0; at < fractions.length; at += 2) {
    const stored = fractions[at] as number;
    // Some writers give a time before 1970 negative nanoseconds.
    const nanos = (((fractions[at + 1] as number) << 29) | (stored >>> 3)) * (ZEROS[stored & 7] as number);
    let seconds = (words[at + 1] as number) * WORD + ((words[at] as number) >>> 0) + epoch;
    // The others round its milliseconds up to whole seconds.
    if (seconds < 0 && nanos > 999_999) seconds--;
    if (Math.abs(nanos) >= 1e9 || Math.abs(seconds) > MAX_SECONDS.micros) throw outOfRange();
    seconds += offsetAt(nanos < 0 ? seconds - 1 : seconds);
    if (isJulian && seconds < FIRST_GREGORIAN_DAY * DAY_SECONDS)
      seconds -= DAY_SECONDS * julianShift(Math.floor(seconds / DAY_SECONDS));
    if (keeps && Math.abs(seconds) > MAX_SECONDS.nanos)
      throw new Refusal(
        'BAD_DATA',
        `column "${column}" has a year outside 1678 to 2261, which TIMESTAMP_NS cannot hold`,
      );
    const fraction = keeps ? nanos : Math.floor(nanos / 1000);
    if (nanoseconds === 'refuse' && 1000 * fraction !== nanos)
      throw new Refusal('BAD_DATA', `column "${column}" has nanoseconds. ${REMEDY}`);
    // The low word is exact, and the rounding of the whole is too small to reach the high one.
    const low = (Math.imul(seconds, units) + fraction) | 0;
    words[at] = low;
    words[at + 1] = Math.round((seconds * units + fraction - (low >>> 0)) / WORD);
  }
}
