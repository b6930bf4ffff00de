import { displayLocation } from '../../storage/locations.ts';

export type Role = 'title' | 'units' | 'repeated header' | 'total' | 'note' | 'footer';

export interface SkippedRow {
  readonly line: number;
  readonly role: Role;
}

const MAX_RUNS_SHOWN = 6;

/** What one file or sheet has besides its table. */
export interface SkippedPlace {
  readonly location: string;
  readonly sheet?: string;
  readonly skipped: readonly SkippedRow[];
}

/** One line for a whole table, such as `Skipped lines 1-2 (title) and 9 (total) of 'sales.csv'`. */
export function describeSkipped(places: readonly SkippedPlace[]): string | undefined {
  // The user has asked for a footer to be left out.
  const found = places.map((place) => ({ ...place, skipped: place.skipped.filter(({ role }) => role !== 'footer') }));
  const [first, ...others] = found.filter(({ skipped }) => skipped.length > 0);
  if (!first) return undefined;
  const runs: Array<{ from: number; to: number; role: Role }> = [];
  for (const { line, role } of first.skipped) {
    const last = runs.at(-1);
    if (last?.role === role && last.to === line - 1) last.to = line;
    else runs.push({ from: line, to: line, role });
  }
  const shown = runs
    .slice(0, MAX_RUNS_SHOWN)
    .map(({ from, to, role }) => `${from}${to > from ? `-${to}` : ''} (${role})`);
  const left = runs.slice(MAX_RUNS_SHOWN).reduce((sum, { from, to }) => sum + to - from + 1, 0);
  const list = new Intl.ListFormat('en-GB').format(left > 0 ? [...shown, `${left} more`] : shown);
  const [unit, holder] = first.sheet === undefined ? ['line', 'file'] : ['row', 'sheet'];
  const place = `'${displayLocation(first.location)}'${first.sheet === undefined ? '' : `, sheet '${first.sheet}'`}`;
  const more =
    others.length > 0 ? `, and ${unit}s of ${others.length} more ${holder}${others.length > 1 ? 's' : ''}` : '';
  return `Skipped ${unit}${first.skipped.length > 1 ? 's' : ''} ${list} of ${place}${more}`;
}
