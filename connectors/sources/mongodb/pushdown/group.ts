import { Decimal128, type Document } from 'mongodb';
import { type Column, MAX_PRECISION } from '../../../../base/index.ts';
import type { AggregateRequest } from '../../../contracts/connector.ts';
import { type FieldType, sqlTypeOf } from '../schema/field.ts';
import { matchAll, matchStages } from './match.ts';
import { type StoredField, storedField, type Target } from './stored-field.ts';

export interface GroupColumn extends Column {
  readonly fieldType: FieldType;
  readonly isCount: boolean;
}

/** The pipeline's documents have a field for each column, and `suspect`: the input of a group of one that the reader must check. */
export interface Grouping {
  readonly pipeline: readonly Document[];
  readonly columns: readonly GroupColumn[];
  readonly fields: readonly StoredField[];
}

interface Output {
  readonly fieldType: FieldType;
  readonly sqlType?: string;
  readonly accumulator: Document;
  /** Sets apart documents that the accumulator would get wrong together. The engine merges their groups. */
  readonly partition?: Document;
}

/** Decimal128 has 34 digits, so a trillion values of this many add up exactly. */
const SUMMABLE_DIGITS = 22;

const fieldValue = ({ paths }: StoredField): string => `$${paths[0]}`;
const orNull = (stored: StoredField): Document => ({ $ifNull: [fieldValue(stored), null] });
const isNull = (stored: StoredField): Document => ({ $eq: [orNull(stored), null] });
const ifNumber = (value: string, expression: unknown, otherwise: unknown): Document => ({
  $cond: [{ $isNumber: value }, expression, otherwise],
});
const reaches = (value: string, digits: number): Document => ({
  $gte: [{ $abs: { $toDecimal: value } }, Decimal128.fromString(`1E${digits}`)],
});

/** True for every value that the column cannot hold, or that the server would compare otherwise than the engine. */
function suspicions(stored: StoredField): Document[] {
  const value = fieldValue(stored);
  const isNot = (path: string, types: readonly string[] = []): Document => ({
    $not: { $in: [{ $type: path }, [...types, 'null', 'missing']] },
  });
  const parents = [...value.matchAll(/\./g)].map(({ index }) => isNot(value.slice(0, index), ['object']));
  const checks = [isNot(value, stored.exactTypes), ...parents, ...(stored.isRespelt ? [stored.isRespelt] : [])];
  const { type } = stored.field;
  if (type.kind === 'float64') {
    const isWide = { $or: [{ $gt: [value, Number.MAX_SAFE_INTEGER] }, { $lt: [value, Number.MIN_SAFE_INTEGER] }] };
    checks.push({ $and: [{ $eq: [{ $type: value }, 'long'] }, isWide] });
  }
  if (type.kind === 'decimal') {
    const isCut = { $ne: [{ $trunc: [value, type.scale] }, value] };
    const isUnfit = { $or: [{ $eq: [value, Number.NaN] }, reaches(value, MAX_PRECISION - type.scale), isCut] };
    checks.push(ifNumber(value, isUnfit, false));
  }
  return checks;
}

function sumOf(stored: StoredField, isView: boolean): Output | undefined {
  const { type } = stored.field;
  const value = fieldValue(stored);
  // `$sum` of integers overflows into a double, and gives 0 where SQL gives NULL.
  const accumulator = { $sum: ifNumber(value, { $toDecimal: value }, null) };
  if (type.kind === 'int64') return { fieldType: { kind: 'decimal', scale: 0 }, sqlType: 'HUGEINT', accumulator };
  // The server adds doubles with more precision than the engine, so the last digits would differ.
  if (type.kind !== 'decimal' || isView) return undefined;
  const partition = ifNumber(value, { $cond: [reaches(value, SUMMABLE_DIGITS - type.scale), '$_id', null] }, null);
  return { fieldType: type, accumulator, partition };
}

function outputOf(name: 'count' | 'sum' | 'min' | 'max', stored: StoredField, isView: boolean): Output | undefined {
  if (name === 'count')
    return { fieldType: { kind: 'int64' }, accumulator: { $sum: { $cond: [isNull(stored), 0, 1] } } };
  if (name === 'sum') return sumOf(stored, isView);
  const { type } = stored.field;
  // NaN is the least number for the server, and the greatest in SQL.
  const partition = type.kind === 'float64' && { partition: { $eq: [fieldValue(stored), Number.NaN] } };
  return { fieldType: type, accumulator: { [`$${name}`]: fieldValue(stored) }, ...partition };
}

export function pushGrouping(target: Target, { filters, groupBy, aggregates }: AggregateRequest): Grouping | undefined {
  const match = matchAll(target, filters);
  if (!match.isExact || groupBy.length + aggregates.length === 0) return undefined;
  const used = new Map(match.fields.map((stored) => [stored.paths[0], stored]));
  const use = (column: string): StoredField | undefined => {
    const stored = storedField(target, [column]);
    if (stored) used.set(stored.paths[0], stored);
    return stored?.exactTypes && stored;
  };

  const key: Document = {};
  const accumulators: Document = {};
  const $project: Document = { _id: 0, suspect: '$_id.suspect' };
  const columns: GroupColumn[] = [];
  const add = (expression: unknown, fieldType: FieldType, isCount = false, type = sqlTypeOf(fieldType)): void => {
    $project[`c${columns.length}`] = expression;
    columns.push({ name: `c${columns.length}`, type, fieldType, isCount });
  };
  for (const [index, column] of groupBy.entries()) {
    const stored = use(column);
    // Grouping by `_id` would save nothing.
    if (!stored || (stored.paths[0] === '_id' && !target.collection.isView)) return undefined;
    key[`key${index}`] = orNull(stored);
    add(`$_id.key${index}`, stored.field.type);
  }
  for (const [index, { function: name, column }] of aggregates.entries()) {
    const stored = column === undefined ? undefined : use(column);
    const countAll: Output = { fieldType: { kind: 'int64' }, accumulator: { $sum: 1 } };
    const output = column === undefined ? countAll : stored && outputOf(name, stored, target.collection.isView);
    if (!output) return undefined;
    accumulators[`value${index}`] = output.accumulator;
    if (output.partition) key[`part${index}`] = output.partition;
    const value = `$value${index}`;
    // A sum of no decimals is the int 0.
    const result = name === 'sum' ? { $cond: [{ $eq: [{ $type: value }, 'decimal'] }, value, null] } : value;
    add(result, output.fieldType, name === 'count', output.sqlType);
  }

  const fields = [...used.values()];
  const inputs = Object.fromEntries(['_id', ...fields.flatMap(({ root }) => root.spellings)].map((n) => [n, `$${n}`]));
  const suspect = fields.some(({ isRespelt }) => isRespelt) ? '$$ROOT' : inputs;
  if (fields.length > 0) key.suspect = { $cond: [{ $or: fields.flatMap(suspicions) }, suspect, null] };
  return {
    pipeline: [...matchStages(match.query), { $group: { _id: key, ...accumulators } }, { $project }],
    columns,
    fields,
  };
}
