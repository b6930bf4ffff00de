import {
  type DataType,
  type Field,
  isZonedTimestamp,
  parseType,
  printType,
  type ScalarType,
} from '../../../base/index.ts';
import type { DeclaredColumn } from '../../tables/declared/declared-table.ts';
import type { HiveField } from './api.ts';
import { unsupported } from './refusal.ts';

/** By their names in Hive and in Spark. */
const SCALARS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    BOOLEAN: 'boolean',
    TINYINT: 'tinyint|byte',
    SMALLINT: 'smallint|short',
    INTEGER: 'int|integer',
    BIGINT: 'bigint|long',
    FLOAT: 'float',
    DOUBLE: 'double|double precision',
    VARCHAR: 'string|varchar|char|void',
    BLOB: 'binary',
    DATE: 'date',
    TIMESTAMP: 'timestamp|timestamp_ntz',
    'TIMESTAMP WITH TIME ZONE': 'timestamp with local time zone',
  }).flatMap(([type, names]) => names.split('|').map((name) => [name, type] as const)),
);
export const MAX_TYPE_DEPTH = 24;

/** Undefined for a type that the kernel has no match for. */
export function scalarType(text: string): DataType | undefined {
  const [, name = '', precision = '10', scale = '0'] =
    /^([a-z_ ]+?) *(?:\( *(\d+) *(?:, *(\d+) *)?\))?$/.exec(text.toLowerCase()) ?? [];
  const isDecimal =
    name === 'decimal' && Number(precision) >= 1 && Number(precision) <= 38 && Number(scale) <= Number(precision);
  const type = isDecimal ? `DECIMAL(${Number(precision)},${Number(scale)})` : SCALARS.get(name);
  return type === undefined ? undefined : parseType(type);
}

/** Undefined for a type that not every Hive and Spark reads. */
export function hiveScalarName({ name, family }: ScalarType): string | undefined {
  if (family === 'decimal') return name.toLowerCase();
  return isZonedTimestamp(name) ? undefined : [...SCALARS].find(([, type]) => type === name)?.[0];
}

/** From the spellings of a type's scalars, depth first. */
export function lengthsOf(scalars: readonly string[]): Pick<DeclaredColumn, 'maxLengths'> {
  const maxLengths = scalars.map((spelled) => Number(/^(?:var)?char *\( *(\d+)/i.exec(spelled)?.[1] ?? 0));
  return maxLengths.some(Boolean) ? { maxLengths } : {};
}

export function padding(paddedScalars: readonly boolean[]): Pick<DeclaredColumn, 'isPadded' | 'paddedScalars'> {
  return paddedScalars.includes(true) ? { isPadded: true, paddedScalars } : { isPadded: false };
}

export function columnOf({ name, type: text }: HiveField): DeclaredColumn {
  let rest = text;
  const scalars: string[] = [];
  const refuse = (): never => unsupported(`column ${name} has the type ${text.slice(0, 200)}`);
  const take = (pattern: RegExp): RegExpExecArray | undefined => {
    const match = pattern.exec(rest.trimStart()) ?? undefined;
    if (match) rest = rest.trimStart().slice(match[0].length);
    return match;
  };
  const closed = (type: DataType): DataType => (take(/^>/) ? type : refuse());
  const field = (depth: number): Field => {
    const [, quoted, bare = ''] = take(/^(?:`((?:[^`]|``)+)`\s*|([^:<>,]+)):/) ?? refuse();
    return { name: quoted?.replaceAll('``', '`') ?? bare.trim(), type: read(depth) };
  };
  const scalar = (): DataType => {
    const spelled = (take(/^[\w ]+(\([\d, ]*\))?/) ?? refuse())[0].trim();
    scalars.push(spelled);
    return scalarType(spelled) ?? refuse();
  };
  const read = (depth: number): DataType => {
    if (depth > MAX_TYPE_DEPTH) refuse();
    if (take(/^array\s*</i)) return closed({ kind: 'list', element: read(depth + 1) });
    if (take(/^map\s*</i)) {
      const key = read(depth + 1);
      return take(/^,/) ? closed({ kind: 'map', key, value: read(depth + 1) }) : refuse();
    }
    if (!take(/^struct\s*</i)) return scalar();
    const fields = [field(depth + 1)];
    while (take(/^,/)) fields.push(field(depth + 1));
    return closed({ kind: 'struct', fields });
  };
  const type = read(0);
  const padded = padding(scalars.map((spelled) => /^char\b/i.test(spelled)));
  return rest.trim() === '' ? { name, type: printType(type), ...padded, ...lengthsOf(scalars) } : refuse();
}
