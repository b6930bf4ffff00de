import pg from 'pg';
import { isOf } from '../../../base/index.ts';
import type { Cell, Decoding } from '../sql/dialect.ts';

const TEXT_ARRAY_OID: number = 1009;
const LAST_WHOLE_KERNEL_YEAR = 294_246;

export const parseArray: (text: string) => Cell = pg.types.getTypeParser(TEXT_ARRAY_OID);

/** The kernel wants the era right after the date. At the end, it would take it for a time zone and ignore it. */
function moveEra(text: string): string {
  return text.endsWith(' BC') ? text.replace(/^(\S+)(.*) BC$/, '$1 (BC)$2') : text;
}

function timestamp(text: string): string | undefined {
  return text[4] !== '-' && Number.parseInt(text, 10) > LAST_WHOLE_KERNEL_YEAR ? undefined : moveEra(text);
}

function interval(text: string): string | undefined {
  return text.endsWith('infinity') ? undefined : text.replaceAll('+', '');
}

export function decoding(kernelType: string): Decoding {
  if (kernelType === 'BLOB') return { arrow: 'binary', convert: (text) => Buffer.from(text.slice(2), 'hex') };
  if (kernelType === 'DATE') return { arrow: 'text', convert: moveEra };
  if (isOf(kernelType, 'timestamp')) return { arrow: 'text', convert: timestamp };
  return { arrow: 'text', convert: kernelType === 'INTERVAL' ? interval : undefined };
}
