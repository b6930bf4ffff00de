import { type Column, SpringbokError } from '../../../base/index.ts';
import { inspectDelimited } from '../delimited/inspect.ts';
import type { LineProfile } from '../delimited/lines.ts';
import type { Format } from '../format.ts';
import { textOptions } from '../text/options.ts';
import { cutLog } from './log-file.ts';
import { type LinePattern, parsePattern } from './pattern.ts';
import { type LogPiece, openLog } from './scan.ts';

/** Hive's RegexSerDe: a column for each group of a pattern, by position. */
export interface RegexSyntax {
  readonly name: 'regex';
  readonly pattern: string;
  readonly ignoresCase: boolean;
  readonly headerLines: number;
}

function patternOfTable({ pattern, ignoresCase }: RegexSyntax): LinePattern {
  return parsePattern(ignoresCase ? `(?i)${pattern}` : pattern, "The table's input.regex", true);
}

export function checkRegexColumns(syntax: RegexSyntax, columns: number): void {
  const groups = patternOfTable(syntax).names.length;
  if (groups !== columns) {
    const message = `The table's input.regex must have a group for each column, but has ${groups} for ${columns}`;
    throw new SpringbokError('INVALID_QUERY', message);
  }
}

interface RegexLayout {
  readonly syntax: RegexSyntax;
  /** All that a line holds, with their declared types. */
  readonly columns: readonly Column[];
}

const asWritten = (text: string): string => text;
/** Logs have a dash for a number that is missing. */
const unlessMissing = (text: string): string | null => (text === '' || text === '-' ? null : text);

/** The files of tables with Hive's RegexSerDe. `merge` takes the layout as its options, and gives every value as text. */
export const format: Format<LineProfile, RegexLayout, LogPiece> = {
  optionNames: ['syntax', 'columns'],
  inspectsWholeFile: false,
  inspect: (file, _options, context) => inspectDelimited(file, context),

  merge(files, options) {
    const { syntax, columns } = options as unknown as RegexLayout;
    checkRegexColumns(syntax, columns.length);
    return {
      columns: columns.map(({ name }) => ({ name, type: 'VARCHAR' })),
      estimatedRows: files.reduce((sum, { profile }) => sum + profile.estimatedRows, 0),
      layout: { syntax, columns },
    };
  },

  split: ({ file, profile: { codec, estimatedRows } }) =>
    cutLog(file, { codec, encoding: 'utf-8', estimatedRows }, textOptions({}).pieceBytes),

  open(read, context) {
    const { syntax, columns: declared } = read.layout;
    const columns = read.columns.map(({ name }) => {
      const group = declared.findIndex((column) => column.name === name);
      return { group, read: declared[group]?.type === 'VARCHAR' ? asWritten : unlessMissing };
    });
    const mismatch = (): string => "does not match the table's input.regex, which must cover the whole line";
    const rules = { mismatch, skipsMismatches: false, headerLines: syntax.headerLines };
    return openLog(read, { ...rules, pattern: patternOfTable(syntax), columns }, context);
  },
};
