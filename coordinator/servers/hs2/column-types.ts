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

const NESTED = /\]$|^(STRUCT|TUPLE|MAP|UNION|VARIANT)\b/;

export function clientTypeOf(kernelType: string): ClientType {
  // As Impala does. Under their own type ids, impyla would leave them as bytes.
  if (NESTED.test(kernelType)) return { name: 'STRING', cast: 'JSON' };
  if (kernelType.startsWith('TIMESTAMP')) return { name: 'TIMESTAMP', cast: 'VARCHAR' };
  const [, precision, scale] = /^DECIMAL\((\d+), ?(\d+)\)$/.exec(kernelType) ?? [];
  if (precision) return decimal(Number(precision), Number(scale));
  return BY_KERNEL_TYPE.get(kernelType) ?? { name: 'STRING', cast: 'VARCHAR' };
}
