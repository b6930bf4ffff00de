import type { Column } from '../../../kernel/index.ts';
import { conversionOf, declaredType, typeOfValues } from '../extracted/typing.ts';
import { hasSpellings } from '../spellings/column.ts';
import { ColumnObserver, type Evidence } from '../spellings/evidence.ts';
import { type Habits, habitsOf } from '../spellings/habits.ts';
import type { LogLines } from './log-file.ts';
import { type LineRules, matchLines } from './match-lines.ts';
import type { NamedGroups } from './options.ts';
import type { LogReading } from './scan.ts';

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
  let open = columns.filter(({ observer }) => !observer.isText);
  let { matcher, places } = pattern.compile(open.map(({ group }) => group));
  const current = { ...rules, mismatch, matcher };
  for await (const matches of open.length > 0 ? matchLines(lines, current) : []) {
    for (const [index, { observer }] of open.entries()) {
      const place = places[index] as number;
      for (let at = 0; at < matches.length; at++) {
        const value = matches[at]?.[place];
        if (value !== undefined && !observer.isKnown(value)) observer.add(value, lines.done + at + 1);
      }
    }
    if (!open.some(({ observer }) => observer.isText)) continue;
    // A column of text has nothing more to show, so its group is no longer captured.
    open = open.filter(({ observer }) => !observer.isText);
    if (open.length === 0) break;
    ({ matcher, places } = pattern.compile(open.map(({ group }) => group)));
    current.matcher = matcher;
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

export function groupReading(
  { pattern, typing: { nulls } }: NamedGroups,
  wanted: readonly Column[],
): Pick<LogReading, 'pattern' | 'columns' | 'mismatch'> {
  const read = (text: string): string | null => (nulls.includes(text) ? null : text);
  return { pattern, mismatch, columns: wanted.map(({ name }) => ({ group: pattern.names.indexOf(name), read })) };
}
