import type { Column } from '../../../base/index.ts';
import { habitsOf, hasSpellings, typeOfValues } from '../spellings/column.ts';
import { conversionOf } from '../spellings/conversion.ts';
import type { Evidence, Habits } from '../spellings/evidence.ts';
import { ColumnObserver } from '../spellings/observer.ts';
import { declaredType } from '../spellings/options.ts';
import type { LogLines } from './log-file.ts';
import { type LineReader, type LineRules, matchLines } from './match-lines.ts';
import type { NamedGroups } from './options.ts';
import type { LogScan } from './scan.ts';

const mismatch = (): string =>
  'does not match the pattern, which must cover the whole line. Mend it, or skip such lines with ignore_errors => true';

/** Reads every line, for the evidence of each named group. */
export async function observeGroups(
  lines: LogLines,
  { pattern, names, typing }: NamedGroups,
  rules: Pick<LineRules, 'headerLines' | 'skipsMismatches'>,
): Promise<Evidence[]> {
  const columns = names.map((name) => {
    const declared = declaredType(typing, name);
    const observer = new ColumnObserver(typing.nulls, typing, !hasSpellings(declared));
    observer.isText = declared === 'VARCHAR';
    return { observer, group: pattern.names.indexOf(name) };
  });
  // Matching may be stopped at any point, so observers change only between its turns.
  const unknown: Array<{ observer: ColumnObserver; value: string; line: number }> = [];
  const readerOf = (open: typeof columns): LineReader => {
    const { matcher, places } = pattern.compile(open.map(({ group }) => group));
    const read: LineReader['read'] = (match, line) => {
      for (let index = 0; index < open.length; index++) {
        const { observer } = open[index] as (typeof open)[number];
        const value = match[places[index] as number];
        if (value !== undefined && !observer.isKnown(value)) unknown.push({ observer, value, line });
      }
    };
    return { matcher, read };
  };
  // A column of text has nothing more to show, so its group is no longer captured.
  const stillOpen = (): typeof columns => columns.filter(({ observer }) => !observer.isText);
  let open = stillOpen();
  let reader = readerOf(open);
  for await (const _ of open.length > 0 ? matchLines(lines, () => reader, { ...rules, mismatch }) : []) {
    for (const { observer, value, line } of unknown.splice(0)) if (!observer.isKnown(value)) observer.add(value, line);
    if (stillOpen().length === open.length) continue;
    open = stillOpen();
    if (open.length === 0) break;
    reader = readerOf(open);
  }
  return columns.map(({ observer }) => observer.evidence);
}

export function groupColumns({ names, typing }: NamedGroups, files: readonly Evidence[][], table: Habits): Column[] {
  const habits = files.map((evidence) => habitsOf(evidence, table));
  return names.map((name, index) => {
    const values = files.map((all, file) => ({ evidence: all[index] as Evidence, habits: habits[file] as Habits }));
    return { name, type: typeOfValues(name, values, typing) };
  });
}

export function groupConversions(
  { names, typing }: NamedGroups,
  wanted: readonly Column[],
  file: { readonly location: string; readonly evidence: readonly Evidence[] },
  table: Habits,
): string[] {
  const habits = habitsOf(file.evidence, table);
  return wanted.map((column, index) => {
    const evidence = file.evidence[names.indexOf(column.name)] as Evidence;
    return conversionOf(`f${index}`, column, { evidence, habits, location: file.location }, typing);
  });
}

export function groupScan(
  { pattern, typing: { nulls } }: NamedGroups,
  wanted: readonly Column[],
): Pick<LogScan, 'pattern' | 'columns' | 'mismatch'> {
  const read = (text: string): string | null =>
    text === '' || (nulls.length > 1 && nulls.includes(text)) ? null : text;
  return { pattern, mismatch, columns: wanted.map(({ name }) => ({ group: pattern.names.indexOf(name), read })) };
}
