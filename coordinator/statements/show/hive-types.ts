import { type DataType, parseType } from '../../../base/index.ts';
import { findTableFormat, type StoredFormat, storageKeyword } from '../../../connectors/index.ts';
import { backticked } from '../../sql/lexer.ts';

const HIVE_NAMES: Readonly<Record<string, string>> = { VARCHAR: 'STRING', INTEGER: 'INT', BLOB: 'BINARY' };

/** Tables store neither unions, arrays of a fixed size nor fields without names, but a query may give them. */
function isStorable(type: DataType): boolean {
  if (type.kind === 'scalar') return type.family !== 'union';
  if (type.kind === 'struct') return type.fields.every((field) => field.name !== '' && isStorable(field.type));
  return type.kind === 'list' ? !type.size && isStorable(type.element) : isStorable(type.key) && isStorable(type.value);
}

/** A kernel type as Hive and Impala write it. One that they lack keeps the kernel's name. */
export function hiveTypeOf(kernelType: string, spell: (keywords: string) => string = (keywords) => keywords): string {
  const print = (type: DataType): string => {
    switch (type.kind) {
      case 'scalar':
        return type.name.includes("'") ? type.name : spell(HIVE_NAMES[type.name] ?? type.name);
      case 'list':
        return `${spell('ARRAY')}<${print(type.element)}>`;
      case 'map':
        return `${spell('MAP')}<${print(type.key)},${print(type.value)}>`;
      case 'struct': {
        const nameOf = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : backticked(name));
        return `${spell('STRUCT')}<${type.fields.map((field) => `${nameOf(field.name)}:${print(field.type)}`).join(',')}>`;
      }
    }
  };
  const whole = parseType(kernelType);
  return isStorable(whole) ? print(whole) : kernelType;
}

/** What follows STORED AS. */
export const formatKeyword = ({ name }: StoredFormat): string =>
  findTableFormat(name) ? name.toUpperCase() : storageKeyword(name);
