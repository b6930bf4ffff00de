import type { Ask, Dialect, RemoteColumn, TableDescription } from './dialect.ts';
import { referenceTo } from './relation.ts';
import { MAX_DECIMAL_DIGITS, opaqueType, type RemoteType } from './remote-type.ts';

const SMALL_TABLE_ROWS = 10_000;
/** A large table must not be read just to plan a query that looks up a few keys. */
const SAMPLE_ROWS = 200;
/** Scales that leave room for unseen values: one for amounts, one for quotients. */
const ROOMY_SCALE = 10;
const QUOTIENT_SCALE = 20;

function typeFor(type: RemoteType, [whole = 0, shown = 0, needed = 0]: number[], sawAll: boolean): RemoteType {
  const room = MAX_DECIMAL_DIGITS - whole;
  if (needed > room) return opaqueType('VARCHAR');
  const declared = type.unbounded?.declaredScale;
  const padded = declared ?? (sawAll ? shown : Infinity);
  const guessed = sawAll ? needed : Math.max(needed, needed < ROOMY_SCALE ? ROOMY_SCALE : QUOTIENT_SCALE);
  const scale = padded <= Math.min(QUOTIENT_SCALE, room) ? padded : Math.min(guessed, room);
  return { ...type, kernelType: `DECIMAL(${MAX_DECIMAL_DIGITS},${scale})` };
}

/**
 * Gives each decimal that may be wider than the kernel's a type from its values: a DECIMAL if they fit one, else their
 * text. A value that was not seen here and does not fit is an error when it is read.
 */
export async function measureDecimals(
  { columns, estimatedRows }: TableDescription,
  from: string,
  everyRow: boolean,
  dialect: Dialect,
  ask: Ask,
): Promise<readonly RemoteColumn[]> {
  const unbounded = columns.filter(({ type }) => type.unbounded);
  if (unbounded.length === 0) return columns;
  const references = unbounded.map((column) => referenceTo(column, dialect));
  const limit = estimatedRows <= SMALL_TABLE_ROWS ? 2 * SMALL_TABLE_ROWS : SAMPLE_ROWS;
  const rows = everyRow ? from : `(SELECT ${references.join(', ')} FROM ${from} t LIMIT ${limit})`;
  const maxima = references.flatMap(dialect.digitCounts).map((count) => `max(${count})`);
  const [result = []] = await ask([`SELECT count(*), ${maxima.join(', ')} FROM ${rows} t`]);
  const [seen = 0, ...counts] = result.map(Number);
  return columns.map((column) => {
    const at = 3 * unbounded.indexOf(column);
    return at < 0
      ? column
      : { ...column, type: typeFor(column.type, counts.slice(at, at + 3), everyRow || seen < limit) };
  });
}
