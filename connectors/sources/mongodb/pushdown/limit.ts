import type { Document } from 'mongodb';
import type { ScanRequest, SortColumn } from '../../../contracts/connector.ts';
import { NUMBER_TYPES } from '../bson-type.ts';
import { IS_NULL, typesOtherThan } from './conditions.ts';
import { anyAt, type Match, matchStages } from './match.ts';
import { type StoredField, storedField, type Target } from './stored-field.ts';

/** Pipelines that together give at least the first rows. */
export interface LimitedScan {
  readonly pipelines: readonly (readonly Document[])[];
  /** The fields on whose `exactTypes` the pipelines rely. */
  readonly fields: readonly StoredField[];
}

interface SortKey extends SortColumn {
  readonly stored: StoredField;
}

/** By BSON type. A range from there holds all its values, and an index serves the range's complement too. */
const LEAST_VALUES: Readonly<Record<string, unknown>> = { int: -Infinity, bool: false, date: new Date(-8.64e15) };
const MAX_SORT_KEYS = 8;
const MAX_SORTED_ROWS = 100_000;

/** The server sorts null and NaN before all numbers. The rank follows SQL, and puts misfits first to be noticed. */
function rankOf({ stored, descending, nullsFirst, isNanLeast = false }: SortKey): Document {
  const value = `$${stored.paths[0]}`;
  const isOf = (types: readonly string[] = []): Document => ({ $in: [{ $type: value }, types] });
  const nanRank = stored.field.type.kind === 'float64' ? (descending === isNanLeast ? 1 : -1) : -3;
  const ofValue = { $cond: [{ $eq: [value, Number.NaN] }, nanRank, 0] };
  const comparable = stored.field.type.kind === 'int64' ? NUMBER_TYPES : stored.exactTypes;
  const nullRank = nullsFirst ? -2 : 2;
  const ofNull = stored.isRespelt ? { $cond: [stored.isRespelt, -3, nullRank] } : nullRank;
  return { $cond: [isOf(['null', 'missing']), ofNull, { $cond: [isOf(comparable), ofValue, -3] }] };
}

/** Sorts by `leading`, which an index may serve, and then by copies of the other keys with their ranks. */
function sortStages(leading: SortKey | undefined, keys: readonly SortKey[]): Document[] {
  const direction = ({ descending }: SortKey): number => (descending ? -1 : 1);
  const $set: Document = {};
  const $sort: Document = leading ? { [leading.stored.paths[0]]: direction(leading) } : {};
  for (const [index, key] of keys.entries()) {
    Object.assign($set, { [`__rank${index}`]: rankOf(key), [`__key${index}`]: `$${key.stored.paths[0]}` });
    Object.assign($sort, { [`__rank${index}`]: 1, [`__key${index}`]: direction(key) });
  }
  return keys.length > 0 ? [{ $set }, { $sort }, { $unset: Object.keys($set) }] : [{ $sort }];
}

export function pushLimit(target: Target, match: Match, limit: ScanRequest['limit']): LimitedScan | undefined {
  if (!limit || !match.isExact || !Number.isSafeInteger(limit.rows)) return undefined;
  const first = { $limit: Math.max(limit.rows, 1) };
  const keys = limit.orderBy.flatMap((key) => {
    const stored = storedField(target, [key.column]);
    return stored?.exactTypes ? [{ ...key, stored }] : [];
  });
  if (keys.length < limit.orderBy.length || keys.length > MAX_SORT_KEYS) return undefined;
  const [leading, ...others] = keys;
  if (!leading) return { pipelines: [[...matchStages(match.query), first]], fields: match.fields };
  if (limit.rows > MAX_SORTED_ROWS) return undefined;

  const { paths, exactTypes = [], field, mayHoldArrays } = leading.stored;
  const least = LEAST_VALUES[exactTypes[0] ?? ''];
  const ordinary = { [paths[0]]: least === undefined ? { $type: exactTypes } : { $gte: least } };
  const special = anyAt(paths[0], [
    ...(least === undefined ? IS_NULL.anyOf : [{ $not: { $gte: least } }]),
    typesOtherThan(exactTypes.includes('int') ? NUMBER_TYPES : exactTypes),
    ...(field.type.kind === 'text' && mayHoldArrays ? [{ $type: 'array' }] : []),
  ]);
  return {
    pipelines: [
      [...matchStages(match.query, ordinary), ...sortStages(leading, others), first],
      [...matchStages(match.query, special), ...sortStages(undefined, keys), first],
    ],
    fields: [...match.fields, ...keys.map(({ stored }) => stored)],
  };
}
