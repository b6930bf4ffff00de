import { isDateOrTimestamp, isInteger, isOf } from '../../../base/index.ts';
import { scaledText } from '../../casts/fits-type.ts';
import { widens } from '../../casts/widening.ts';
import type { Literal } from '../../contracts/filter.ts';
import { type ComparisonRules, type NumberRange, TIMESTAMP_WITH_ZONE } from './remote-type.ts';

/**
 * A literal as a value of the column's own type, so that the server converts nothing and can use an index. If the
 * column cannot hold the literal, `text` is a neighbour, and `side` tells where the literal lies from it.
 */
export interface Constant {
  readonly text: string;
  readonly side: 'at' | 'above' | 'below';
}

const PLAIN_NUMBER = /^(-?)(\d*)(?:\.(\d+))?$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:\.(\d+))?)?(?:([+-])(\d\d)(?::(\d\d))?)?$/;
const SPECIAL_FLOATS: Readonly<Record<string, number>> = { inf: Infinity, '-inf': -Infinity };

const at = (text: string): Constant => ({ text, side: 'at' });

function numberWithin(text: string, range: NumberRange | undefined): Constant | undefined {
  const [, sign, whole, fraction = ''] = PLAIN_NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  if (!range) return at(text);
  const { scale, min, max } = range;
  const truncated = BigInt(`${sign}0${whole}${fraction.slice(0, scale).padEnd(scale, '0')}`);
  const units = truncated > max ? max : truncated < min ? min : truncated;
  const isExact = units === truncated && !/[1-9]/.test(fraction.slice(scale));
  // Both cutting and clamping move towards zero.
  return { text: scaledText(units, scale), side: isExact ? 'at' : sign ? 'below' : 'above' };
}

function floatConstant({ type, text }: Literal): Constant {
  const value = SPECIAL_FLOATS[text] ?? Number(text);
  return at(String(type === 'FLOAT' ? Math.fround(value) : value));
}

/** Moments with a zone come out in UTC, which is the sessions' zone. */
function momentConstant(text: string, dateOnly: boolean, fractionDigits: number): Constant | undefined {
  if (text === 'infinity' || text === '-infinity') return at(text);
  const [, date, time = '00:00:00', fraction = '', sign, hours = 0, minutes = 0] = MOMENT.exec(text) ?? [];
  // Until 1972, some zones had offsets with seconds, which the kernel does not print.
  if (date === undefined || (sign && date < '1973')) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60);
  const utc = new Date(Date.parse(`${date}T${time}Z`) - offset * 1000).toISOString();
  if (!/^(?!0000)\d{4}-/.test(utc)) return undefined;
  const [day, clock] = [utc.slice(0, 10), utc.slice(11, 19)];
  const kept = fraction.slice(0, fractionDigits);
  const dropped = dateOnly ? clock + fraction : fraction.slice(fractionDigits);
  return {
    text: dateOnly ? day : `${day} ${clock}${kept ? `.${kept}` : ''}`,
    side: /[1-9]/.test(dropped) ? 'above' : 'at',
  };
}

function hexOfBlob(text: string): string {
  return text.replace(/\\x(..)|./gs, (character, hex?: string) => hex ?? Buffer.from(character).toString('hex'));
}

/** Undefined if the comparison is not certain to mean the same on the server. */
export function constantFor(literal: Literal, kernelType: string, comparing: ComparisonRules): Constant | undefined {
  const { type, text } = literal;
  if (isOf(kernelType, 'integer', 'decimal')) {
    const isExact =
      isOf(type, 'integer', 'decimal') || (type === 'DOUBLE' && isInteger(kernelType) && widens(kernelType, type));
    return isExact ? numberWithin(text, comparing.range) : undefined;
  }
  if (isOf(kernelType, 'float')) return isOf(type, 'float') ? floatConstant(literal) : undefined;
  if (isDateOrTimestamp(kernelType)) {
    const expected =
      kernelType === TIMESTAMP_WITH_ZONE ? [kernelType, 'TIMESTAMPTZ'] : ['DATE', 'TIMESTAMP', 'TIMESTAMP_NS'];
    if (!expected.includes(type)) return undefined;
    return momentConstant(text, kernelType === 'DATE', comparing.fractionDigits ?? 6);
  }
  if (type !== kernelType) return undefined;
  return at(type === 'BLOB' ? hexOfBlob(text) : text);
}
