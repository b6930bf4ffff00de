import { sizedCache } from '../../../base/caches.ts';
import { Refusal } from '../file-errors.ts';
import { fixedOffsetOf } from '../writer-zone.ts';

/** Gives the seconds by which a zone's clocks are ahead of UTC, at an instant in seconds since 1970. */
export type OffsetAt = (instant: number) => number;

/** No zone has changed its clocks twice within this. */
const SPAN_SECONDS = 3 * 86_400;
const MAX_SPANS = 100_000;
const secondsAt = (year: number, month = 0): number => Date.UTC(year, month) / 1000;
const [FIRST_RULES, JAVAS_FIRST_RULES, LASTING_RULES] = [1800, 1900, 2400].map((year) => secondsAt(year)) as [
  number,
  number,
  number,
];
/** After 400 years, the same dates fall on the same days of the week. */
const CYCLE_SECONDS = 146_097 * 86_400;

interface Span {
  readonly before: number;
  readonly changeAt: number;
  readonly after: number;
}

function lookUpIn(timeZone: string): OffsetAt {
  try {
    const { format } = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
    return (instant) => {
      const [, sign, hours = 0, minutes = 0, seconds = 0] =
        /GMT(\D)(\d\d):(\d\d)(?::(\d\d))?/.exec(format(1000 * instant)) ?? [];
      return (sign === '+' ? 1 : -1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
    };
  } catch {
    throw new Refusal('UNSUPPORTED', `its timestamps are in the unknown time zone ${timeZone.slice(0, 60)}`);
  }
}

function spanFrom(start: number, lookUp: OffsetAt): Span {
  let [early, late] = [start, start + SPAN_SECONDS];
  const [before, after] = [lookUp(early), lookUp(late)];
  while (before !== after && late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (lookUp(middle) === before) early = middle;
    else late = middle;
  }
  return { before, changeAt: late, after };
}

/** A look-up takes microseconds, so one serves all the instants of a span. */
function offsetsOfRegion(zone: string, isJava: boolean): OffsetAt {
  const lookUp = lookUpIn(zone);
  const spans = new Map<number, Span>();
  // Java's `TimeZone` gives early times today's standard offset, which is the lesser one in either hemisphere.
  const earliest = isJava ? Math.min(lookUp(secondsAt(2025)), lookUp(secondsAt(2025, 6))) : lookUp(FIRST_RULES);
  const firstRules = isJava ? JAVAS_FIRST_RULES : FIRST_RULES;
  return (given) => {
    if (given < firstRules) return earliest;
    const instant = given < LASTING_RULES ? given : LASTING_RULES + ((given - LASTING_RULES) % CYCLE_SECONDS);
    const number = Math.floor(instant / SPAN_SECONDS);
    let span = spans.get(number);
    if (!span) {
      if (spans.size === MAX_SPANS) spans.clear();
      span = spanFrom(number * SPAN_SECONDS, lookUp);
      spans.set(number, span);
    }
    return instant < span.changeAt ? span.before : span.after;
  };
}

const known = sizedCache<OffsetAt>(16);

/** For a zone as Java spells it. */
export function offsetsOf(zone: string, isJava: boolean): OffsetAt {
  const minutes = fixedOffsetOf(zone);
  if (minutes !== undefined) return () => 60 * minutes;
  const key = `${isJava} ${zone}`;
  const offsets = known.get(key) ?? offsetsOfRegion(zone, isJava);
  known.set(key, offsets, { size: 1 });
  return offsets;
}
