import { MAX_PRECISION } from '../../../base/index.ts';
import type { Ask, Dialect, RemoteColumn, TableDescription } from './dialect.ts';
import { referenceTo } from './relation.ts';
import { itemOf, opaqueType, type RemoteType } from './remote-type.ts';

const SMALL_TABLE_ROWS = 10_000;
/** A large table must not be read just to plan a query that looks up a few keys. */
const SAMPLE_ROWS = 200;
/** Scales that leave room for unseen values: one for amounts, one for quotients. */
const ROOMY_SCALE = 10;
const QUOTIENT_SCALE = 20;

export interface DecimalOptions {
  readonly everyRow: boolean;
  /** Whether a column that fits no DECIMAL is read as text. */
  readonly allowsText: boolean;
}

/** Until it is measured, a decimal has the type VARCHAR, or a list of VARCHAR. */
const bracketsOf = ({ kernelType }: RemoteType): string => '[]'.repeat(itemOf(kernelType).dimensions);

function typeFor(
  type: RemoteType,
  [whole = 0, shown = 0, needed = 0, special = 0]: number[],
  sawAll: boolean,
  allowsText: boolean,
): RemoteType {
  const brackets = bracketsOf(type);
  const fits = whole + needed <= MAX_PRECISION;
  if (allowsText && (!fits || special)) return opaqueType(`VARCHAR${brackets}`);
  if (!fits && needed === 0) return opaqueType(`BIGNUM${brackets}`);
  // Text would sort and compare as text. So the values that do not fit are errors, and the others can be read.
  const room = Math.max(MAX_PRECISION - whole, fits ? 0 : Math.min(needed, ROOMY_SCALE));
  const declared = type.unbounded?.declaredScale;
  const padded = declared ?? (sawAll ? shown : Infinity);
  const guessed = sawAll ? needed : Math.max(needed, needed < ROOMY_SCALE ? ROOMY_SCALE : QUOTIENT_SCALE);
  const scale = padded <= Math.min(QUOTIENT_SCALE, room) ? padded : Math.min(guessed, room);
  return { ...type, kernelType: `DECIMAL(${MAX_PRECISION},${scale})${brackets}` };
}

/**
 * Gives each decimal that may be wider than the kernel's a type from its values. A value that does not fit
 * that type is an error when it is read.
 */
export async function measureDecimals(
  { columns, estimatedRows }: TableDescription,
  from: string,
  { everyRow, allowsText }: DecimalOptions,
  dialect: Dialect,
  ask: Ask,
): Promise<readonly RemoteColumn[]> {
  const unbounded = columns.filter(({ type }) => type.unbounded);
  if (unbounded.length === 0) return columns;
  const references = unbounded.map((column) => referenceTo(column, dialect));
  const limit = estimatedRows <= SMALL_TABLE_ROWS ? 2 * SMALL_TABLE_ROWS : SAMPLE_ROWS;
  const rows = everyRow ? from : `(SELECT ${references.join(', ')} FROM ${from} t LIMIT ${limit})`;
  const maxima = unbounded.flatMap((column) => {
    const reference = referenceTo(column, dialect);
    if (!bracketsOf(column.type)) return dialect.digitCounts(reference).map((count) => `max(${count})`);
    return dialect.digitCounts('item').map((count) => `max((SELECT max(${count}) FROM unnest(${reference}) u(item)))`);
  });
  const [result = []] = await ask([`SELECT count(*), ${maxima.join(', ')} FROM ${rows} t`]);
  const [seen = 0, ...counts] = result.map(Number);
  return columns.map((column) => {
    const at = 4 * unbounded.indexOf(column);
    if (at < 0) return column;
    return { ...column, type: typeFor(column.type, counts.slice(at, at + 4), everyRow || seen < limit, allowsText) };
  });
}
