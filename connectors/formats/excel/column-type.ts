/** What a cell holds. A column's type follows from the set of its cells' kinds. */
export type Kind =
  | 'integer'
  /** A 64-bit integer that a DOUBLE would round. */
  | 'longInteger'
  | 'float'
  | 'boolean'
  | 'date'
  | 'timestamp'
  | 'time'
  | 'duration'
  | 'text'
  /** An error, or a formula without a saved result. */
  | 'unknown';

/** The first type that holds all of a column's kinds is the column's. */
const TYPES: readonly (readonly [string, readonly Kind[]])[] = [
  ['BIGINT', ['integer', 'longInteger']],
  ['DOUBLE', ['integer', 'float']],
  ['BOOLEAN', ['boolean']],
  ['DATE', ['date']],
  ['TIMESTAMP', ['date', 'timestamp']],
  ['TIME', ['time']],
  ['INTERVAL', ['time', 'duration']],
];

export function columnType(kinds: ReadonlySet<Kind>): string {
  const known = [...kinds].filter((kind) => kind !== 'unknown');
  // Most formulas give numbers. As text, sum(total) would fail to bind before the scan could name the real cause.
  if (known.length === 0) return kinds.size > 0 ? 'DOUBLE' : 'VARCHAR';
  return TYPES.find(([, held]) => known.every((kind) => held.includes(kind)))?.[0] ?? 'VARCHAR';
}
