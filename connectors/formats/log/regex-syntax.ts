import { SpringbokError } from '../../../base/index.ts';
import { type LinePattern, parsePattern } from './pattern.ts';

/** Hive's RegexSerDe: a column for each group of a pattern, by position. */
export interface RegexSyntax {
  readonly name: 'regex';
  readonly pattern: string;
  readonly ignoresCase: boolean;
  readonly headerLines: number;
}

export function patternOfTable({ pattern, ignoresCase }: RegexSyntax): LinePattern {
  return parsePattern(ignoresCase ? `(?i)${pattern}` : pattern, "The table's input.regex", true);
}

export function checkRegexColumns(syntax: RegexSyntax, columns: number): void {
  const groups = patternOfTable(syntax).names.length;
  if (groups !== columns) {
    const message = `The table's input.regex must have a group for each column, but has ${groups} for ${columns}`;
    throw new SpringbokError('INVALID_QUERY', message);
  }
}
