import { isOf } from '../../../base/index.ts';
import { commonType } from '../spellings/column.ts';
import type { Interpretation } from '../spellings/evidence.ts';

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

export interface CellValue {
  readonly kind: Kind;
  /** The value spelled plainly or, if it is unknown, the reason. */
  readonly text: string;
}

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

/** What text cells that spell values of this type count as. A sheet has no exact fractions. */
function kindsOfTexts(type: string, interpretations: readonly Interpretation[]): Kind[] {
  const isLong = interpretations.some(({ range }) => range?.beyondDouble);
  if (type === 'BIGINT') return [isLong ? 'longInteger' : 'integer'];
  if (isOf(type, 'decimal', 'float')) return [isLong ? 'text' : 'float'];
  return TYPES.find(([name]) => name === type)?.[1].slice(-1) ?? ['text'];
}

/** `texts` tell what the text cells spell, in each sheet that has some. */
export function columnType(kinds: readonly Kind[], texts: readonly Interpretation[]): string {
  const stored = kinds.filter((kind) => kind !== 'unknown');
  const spelled = texts.some(({ type, range }) => type ?? range) ? commonType(texts) : undefined;
  if (stored.length === 0 && spelled && isOf(spelled, 'timestamp')) return spelled;
  const known = [...stored, ...(spelled ? kindsOfTexts(spelled, texts) : [])];
  // Most formulas give numbers. As text, sum(total) would fail to bind before the scan could name the real cause.
  if (known.length === 0) return kinds.length > 0 && texts.length === 0 ? 'DOUBLE' : 'VARCHAR';
  return TYPES.find(([, held]) => known.every((kind) => held.includes(kind)))?.[0] ?? 'VARCHAR';
}
