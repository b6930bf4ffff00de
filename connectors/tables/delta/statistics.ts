import { getOrCreate, parseExactJson, type ScalarType } from '../../../base/index.ts';
import { DOUBLE_DIGITS } from '../../casts/widening.ts';
import type { Filter } from '../../contracts/filter.ts';
import { nanosecondsOf } from '../../formats/comparable.ts';
import { filterTest, rangeTest, type ValueRange } from '../../formats/value-range.ts';
import { fieldsAt } from '../lake/fields.ts';
import { AFTER_ANY_TEXT, domainOfType, NANOSECONDS_IN_DAY } from '../lake/pruning.ts';
import type { Add } from './actions.ts';
import type { DeltaField } from './schema.ts';
import type { LiveFile } from './state.ts';

/** What writers put after a greatest text that they have cut off, and a half of a character that a cut may leave. */
const TIE_BREAKER = /[?\x7f\ufffd\u{10ffff}\p{Cs}]+$/u;

const knownRanges = new WeakMap<Add, Map<string, ValueRange>>();

const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

function timeBound(text: string, type: ScalarType, isMax: boolean): string | undefined {
  const spelled = text.replace('T', ' ').replace(/Z$/, '+00');
  const nanoseconds = nanosecondsOf(spelled, /:[\d.]+[+-][\d:]+$/.test(spelled));
  if (nanoseconds === undefined) return undefined;
  // Timestamps are cut off at milliseconds.
  return String(
    type.family === 'date' ? nanoseconds / BigInt(NANOSECONDS_IN_DAY) : nanoseconds / 1000n + (isMax ? 1000n : -1000n),
  );
}

/** In the domain of the type. Undefined unless it is certain. */
function boundOf(value: unknown, type: ScalarType, isMax: boolean): string | undefined {
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  switch (type.family) {
    case 'integer':
      return typeof value === 'bigint' || Number.isSafeInteger(value) ? String(value) : undefined;
    case 'decimal':
      // Some writers spell a decimal as the nearest double.
      return isNumber && type.precision <= DOUBLE_DIGITS
        ? String(BigInt(Math.round(Number(value) * 10 ** type.scale)))
        : undefined;
    case 'float':
      return isNumber ? String(type.bits === 32 ? Math.fround(Number(value)) : Number(value)) : undefined;
    case 'varchar':
      if (typeof value !== 'string') return undefined;
      return isMax ? asBytes(value.replace(TIE_BREAKER, '')) + AFTER_ANY_TEXT : asBytes(value.replace(TIE_BREAKER, ''));
    case 'date':
    case 'timestamp':
      return typeof value === 'string' ? timeBound(value, type, isMax) : undefined;
    default:
      return undefined;
  }
}

function parsed(stats: string): unknown {
  try {
    return parseExactJson(stats);
  } catch {
    // Statistics are optional, and some writers spell NaN as JSON cannot.
    return undefined;
  }
}

function rangeOf(stats: string, names: readonly string[], type: ScalarType): ValueRange {
  const whole = parsed(stats);
  const at = (kind: string): unknown =>
    [kind, ...names].reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], whole);
  const nulls = at('nullCount');
  return {
    min: boundOf(at('minValues'), type, false),
    max: boundOf(at('maxValues'), type, true),
    // Writers differ in whether a field of a NULL struct counts as NULL.
    nulls: typeof nulls === 'number' && names.length === 1 ? nulls : undefined,
    mayHaveNan: type.family === 'float',
  };
}

/** A test that is false only for a file whose statistics show that none of its rows satisfies the filters. */
export function statisticsTest(
  filters: readonly Filter[],
  columns: readonly DeltaField[],
): (file: LiveFile) => boolean {
  return filterTest<LiveFile>({ kind: 'and', filters }, (leaf) => {
    const path = (fieldsAt(leaf.column, columns) ?? []) as DeltaField[];
    const field = path.at(-1);
    if (field?.type.kind !== 'scalar' || field.isWidened || field.storedNames.length === 0) return () => true;
    const [type, names] = [field.type, path.map(({ physicalName }) => physicalName)];
    const [test, key] = [rangeTest(leaf, domainOfType(type)), JSON.stringify([names, type.name])];
    return ({ add, rows }) => {
      const { stats } = add;
      return (
        !stats ||
        test(
          getOrCreate(
            getOrCreate(knownRanges, add, () => new Map()),
            key,
            () => rangeOf(stats, names, type),
          ),
          rows,
        )
      );
    };
  });
}
