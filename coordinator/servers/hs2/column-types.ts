import { isNested, isOf, scalarOf } from '../../../base/index.ts';

/** By name: the number in `TTypeId`, the one in `java.sql.Types`, and JDBC's size. */
export const CLIENT_TYPES = {
  BOOLEAN: { id: 0, jdbc: 16, size: null },
  TINYINT: { id: 1, jdbc: -6, size: 3 },
  SMALLINT: { id: 2, jdbc: 5, size: 5 },
  INT: { id: 3, jdbc: 4, size: 10 },
  BIGINT: { id: 4, jdbc: -5, size: 19 },
  FLOAT: { id: 5, jdbc: 6, size: 7 },
  DOUBLE: { id: 6, jdbc: 8, size: 15 },
  STRING: { id: 7, jdbc: 12, size: 2 ** 31 - 1 },
  TIMESTAMP: { id: 8, jdbc: 93, size: 29 },
  BINARY: { id: 9, jdbc: -2, size: 2 ** 31 - 1 },
  DECIMAL: { id: 15, jdbc: 3, size: 38 },
  DATE: { id: 17, jdbc: 91, size: 10 },
} as const;

export interface ClientType {
  readonly name: keyof typeof CLIENT_TYPES;
  /** The kernel type that the values are cast to before they are sent. */
  readonly cast: string;
  readonly precision?: number;
  readonly scale?: number;
}

const decimal = (precision: number, scale = 0): ClientType => ({ name: 'DECIMAL', cast: 'VARCHAR', precision, scale });

const BY_KERNEL_TYPE: ReadonlyMap<string, ClientType> = new Map([
  ['BOOLEAN', { name: 'BOOLEAN', cast: 'BOOLEAN' }],
  ['TINYINT', { name: 'TINYINT', cast: 'TINYINT' }],
  ['SMALLINT', { name: 'SMALLINT', cast: 'SMALLINT' }],
  ['UTINYINT', { name: 'SMALLINT', cast: 'SMALLINT' }],
  ['INTEGER', { name: 'INT', cast: 'INTEGER' }],
  ['USMALLINT', { name: 'INT', cast: 'INTEGER' }],
  ['BIGINT', { name: 'BIGINT', cast: 'BIGINT' }],
  ['UINTEGER', { name: 'BIGINT', cast: 'BIGINT' }],
  ['UBIGINT', decimal(20)],
  // No client knows a wider decimal. The values travel as text, so a 39th digit still arrives.
  ['HUGEINT', decimal(38)],
  ['UHUGEINT', decimal(38)],
  ['FLOAT', { name: 'FLOAT', cast: 'DOUBLE' }],
  ['DOUBLE', { name: 'DOUBLE', cast: 'DOUBLE' }],
  ['BLOB', { name: 'BINARY', cast: 'BLOB' }],
  ['DATE', { name: 'DATE', cast: 'VARCHAR' }],
]);

export function clientTypeOf(kernelType: string): ClientType {
  // As Impala does. Under their own type ids, impyla would leave nested values as bytes.
  if (isNested(kernelType) || isOf(kernelType, 'union', 'variant')) return { name: 'STRING', cast: 'JSON' };
  if (isOf(kernelType, 'timestamp')) return { name: 'TIMESTAMP', cast: 'VARCHAR' };
  const exact = scalarOf(kernelType, 'decimal');
  if (exact) return decimal(exact.precision, exact.scale);
  return BY_KERNEL_TYPE.get(kernelType) ?? { name: 'STRING', cast: 'VARCHAR' };
}

/** impyla would pass over the "(BC)", and read the year as AD. ISO 8601 counts 1 BC as year 0. */
function isoDate(text: string): string {
  return text.replace(/^(\d+)(\S+) \(BC\)/, (_, year: string, rest: string) => {
    return `${Number(year) > 1 ? '-' : ''}${String(Number(year) - 1).padStart(4, '0')}${rest}`;
  });
}

/** With no fraction or all nine digits, as Impala has it. A zoned timestamp is left as the session's local time. */
function timestamp(kernelText: string): string {
  const text = isoDate(kernelText);
  const [, seconds, fraction] = /^(\S+ [\d:]+)(\.\d+)?/.exec(text) ?? [];
  return (seconds ?? text) + (fraction?.padEnd(10, '0') ?? '');
}

interface Spelling {
  /** Lets most values be copied without becoming strings. */
  mayDiffer(bytes: Buffer, start: number, end: number): boolean;
  /** From the kernel's text to the one that clients parse. Both are ASCII. */
  mend(text: string): string;
}

const [POINT, MINUS] = Buffer.from('.-');

export const SPELLINGS: Partial<Record<ClientType['name'], Spelling>> = {
  DATE: { mayDiffer: (_, start, end) => end - start > 'yyyy-mm-dd'.length, mend: isoDate },
  TIMESTAMP: { mayDiffer: (_, start, end) => end - start > 'yyyy-mm-dd hh:mm:ss'.length, mend: timestamp },
  // The kernel prints .5 for a type that has no digit before the point.
  DECIMAL: {
    mayDiffer: (bytes, start) => bytes[bytes[start] === MINUS ? start + 1 : start] === POINT,
    mend: (text) => text.replace('.', '0.'),
  },
};
