import { isOf, isZonedTimestamp, scalarOf } from '../../../base/index.ts';
import { DOUBLE_DIGITS } from '../../casts/widening.ts';
import type { Domain } from '../comparable.ts';
import { textBounds } from '../value-range.ts';
import type { RawChunk, RawStatistics, SchemaNode, Thrift } from './footer.ts';
import type { Chunk } from './profile.ts';

const NANOSECONDS_IN_DAY = 86_400e9;
const TIMESTAMP_MILLIS = 9;
const UNSIGNED_CONVERTED_TYPES = [11, 12, 13, 14];

const isUnsigned = (node: SchemaNode): boolean => UNSIGNED_CONVERTED_TYPES.includes(node.convertedType ?? -1);

/** Undefined where bounds are not used: the format gives INT96 and intervals no order, and others are rare in filters. */
export function domainOf(node: SchemaNode, kernelType: string): Domain | undefined {
  const { physical } = node;
  if (isOf(kernelType, 'integer', 'decimal'))
    return { kind: 'exact', scale: scalarOf(kernelType, 'decimal')?.scale ?? 0 };
  if (physical === 'FLOAT' || physical === 'DOUBLE') return { kind: 'float' };
  if (kernelType === 'VARCHAR') return { kind: 'text' };
  if (kernelType === 'BOOLEAN') return { kind: 'boolean' };
  if (kernelType === 'DATE') return { kind: 'time', unit: NANOSECONDS_IN_DAY };
  if (!isOf(kernelType, 'timestamp') || physical !== 'INT64') return undefined;
  return { kind: isZonedTimestamp(kernelType) ? 'instant' : 'time', unit: timestampUnit(node) };
}

export function timestampUnit(node: SchemaNode): number {
  const unit = (node.logicalType?.field_8 as Thrift | undefined)?.field_2 as Thrift | undefined;
  if (!unit) return node.convertedType === TIMESTAMP_MILLIS ? 1e6 : 1e3;
  return unit.field_1 ? 1e6 : unit.field_2 ? 1e3 : 1;
}

/** Whether the chunk's bounds were found in an order that is not its type's. */
export function hasMisleadingBounds(node: SchemaNode, statistics: RawStatistics): boolean {
  const { min, max, legacyMin, legacyMax, isMisordered } = statistics;
  if (isMisordered) return true;
  const onlyLegacy = (legacyMin !== undefined && min === undefined) || (legacyMax !== undefined && max === undefined);
  return onlyLegacy && (isUnsigned(node) || ['BINARY', 'FIXED', 'INT96'].includes(node.physical ?? ''));
}

export function boundsOf(node: SchemaNode, domain: Domain, statistics: RawStatistics): Partial<Chunk> {
  const min = statistics.min ?? statistics.legacyMin;
  const max = statistics.max ?? statistics.legacyMax;
  if (!min || !max || hasMisleadingBounds(node, statistics)) return {};
  if (domain.kind === 'text') return textBounds(min, max, statistics.maxIsExact);
  const low = decodeNumber(node, Buffer.from(min));
  const high = decodeNumber(node, Buffer.from(max));
  // This also refuses NaN, which some writers let into the bounds.
  if (low === undefined || high === undefined || !(low <= high)) return {};
  const bounds = { min: String(low), max: String(high) };
  return domain.kind === 'float' && statistics.nans !== 0 ? { ...bounds, mayHaveNan: true } : bounds;
}

/** Whether the chunk's integers or decimals, if it has any, are known to survive a trip through DOUBLE. */
export function fitsDouble(node: SchemaNode, { values, statistics }: RawChunk): boolean {
  if ((node.physical !== 'INT64' && !node.precision) || statistics.nulls === values) return true;
  const limit = node.precision ? 10n ** BigInt(DOUBLE_DIGITS) : 2n ** 53n;
  const { min, max } = boundsOf(node, { kind: 'exact', scale: 0 }, statistics);
  return min !== undefined && max !== undefined && BigInt(min) >= -limit && BigInt(max) <= limit;
}

function decodeNumber(node: SchemaNode, bytes: Buffer): number | bigint | undefined {
  switch (`${node.physical}:${bytes.length}`) {
    case 'BOOLEAN:1':
      return bytes[0] === 0 ? 0 : 1;
    case 'INT32:4':
      return isUnsigned(node) ? bytes.readUInt32LE() : bytes.readInt32LE();
    case 'INT64:8':
      return isUnsigned(node) ? bytes.readBigUInt64LE() : bytes.readBigInt64LE();
    case 'FLOAT:4':
      return bytes.readFloatLE();
    case 'DOUBLE:8':
      return bytes.readDoubleLE();
  }
  const isDecimalBytes = bytes.length > 0 && ['BINARY', 'FIXED'].includes(node.physical ?? '');
  return isDecimalBytes ? BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`)) : undefined;
}
