import { type Column, isOf, parseType, SpringbokError, scalarsIn } from '../../../base/index.ts';
import { printable, refusing } from '../../casts/refuse-values.ts';
import { type CopyWriter, type Encoding, selectList } from '../encoding.ts';

function isLostInJson(value: string, type: string): string | undefined {
  return isOf(type, 'float') ? `NOT isfinite(${value})` : undefined;
}

const JSON_LINES: Encoding = {
  options: { FORMAT: 'json' },
  extension: 'json',
  select: (columns) =>
    selectList(columns, (column) =>
      refusing({ ...column, sql: printable(column) }, isLostInJson, 'JSON has no such number'),
    ),
};

export function tableEncoding(columns: readonly Column[], table: string): Encoding {
  const binary = columns.find(({ type }) => scalarsIn(parseType(type)).some((scalar) => isOf(scalar, 'blob')));
  if (!binary) return JSON_LINES;
  const message = `Column '${binary.name}' of ${table} is binary, which cannot be written as JSON`;
  throw new SpringbokError('UNSUPPORTED', message);
}

export const copyWriter: CopyWriter = {
  optionNames: ['COMPRESSION', 'ARRAY', 'DATEFORMAT', 'TIMESTAMPFORMAT', 'FILE_SIZE_BYTES'],
  encodingFor: () => JSON_LINES,
};
