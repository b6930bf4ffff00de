import { isUtf8 } from 'node:buffer';
import { excerpt } from '../text/errors.ts';
import { type CsvSyntax, LineFault, type Syntax, type TextSyntax, undeclaredField } from './syntax.ts';
import type { TextColumn } from './text-column.ts';

/** Where a field's values go. */
export interface Target {
  readonly column: TextColumn;
  /** A nested value keeps its escapes until it has been taken apart. */
  readonly isNested: boolean;
}

/** By the position of their fields, up to the last that is wanted. */
export type Targets = ReadonlyArray<Target | undefined>;

/** Adds a value to every target. Fields that the line lacks are NULL, and those beyond the targets are ignored. */
type LineReader = (start: number, end: number) => void;

const LINE_ENDS = Buffer.from('\n\r');
const [LETTER_N, LETTER_R, SPACE] = Buffer.from('nr ');

export function lineReader(bytes: Buffer, syntax: Syntax, targets: Targets, refusesMore = false): LineReader {
  // Hive's delimiter is one byte, so it writes a sign such as þ in Latin-1 amid UTF-8.
  const isOneByte = /^[\x80-\xff]$/.test(syntax.fieldDelimiter) && !isUtf8(bytes);
  const delimiter = Buffer.from(syntax.fieldDelimiter, isOneByte ? 'latin1' : 'utf8');
  return syntax.name === 'text'
    ? textReader(bytes, delimiter, syntax, targets, refusesMore)
    : csvReader(bytes, delimiter, syntax, targets, refusesMore);
}

function holds(bytes: Buffer, at: number, wanted: Buffer): boolean {
  for (let index = 0; index < wanted.length; index++) if (bytes[at + index] !== wanted[index]) return false;
  return true;
}

const spells = (bytes: Buffer, start: number, end: number, text: Buffer): boolean =>
  end - start === text.length && holds(bytes, start, text);

/** The place of the next delimiter that is not escaped, or else the line's end. */
function fieldEnd(bytes: Buffer, start: number, end: number, delimiter: Buffer, escapeByte: number): number {
  const first = delimiter[0];
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === first && holds(bytes, at, delimiter)) return at;
    if (byte === escapeByte) at++;
  }
  return end;
}

function textReader(
  bytes: Buffer,
  delimiter: Buffer,
  syntax: TextSyntax,
  targets: Targets,
  refusesMore: boolean,
): LineReader {
  const escapeByte = syntax.escape ? syntax.escape.charCodeAt(0) : -1;
  const nullText = Buffer.from(syntax.nullText);
  const appendUnescaped = (column: TextColumn, start: number, end: number): void => {
    let from = start;
    for (let at = start; at < end - 1; at++) {
      if (bytes[at] !== escapeByte) continue;
      column.append(bytes, from, at++);
      const lineEnd = bytes[at] === LETTER_N ? 0 : bytes[at] === LETTER_R ? 1 : -1;
      if (lineEnd >= 0) column.append(LINE_ENDS, lineEnd, lineEnd + 1);
      from = lineEnd >= 0 ? at + 1 : at;
    }
    column.append(bytes, from, end);
  };
  return (lineStart, lineEnd) => {
    let start = lineStart;
    for (const target of targets) {
      const end = fieldEnd(bytes, start, lineEnd, delimiter, escapeByte);
      if (target) {
        const isNull = start > lineEnd || spells(bytes, start, end, nullText);
        if (!isNull && escapeByte >= 0 && !target.isNested) appendUnescaped(target.column, start, end);
        else if (!isNull) target.column.append(bytes, start, end);
        target.column.endValue(isNull);
      }
      start = end + delimiter.length;
    }
    // A delimiter that ends the line, as many exports write it, hides no value.
    while (refusesMore && start < lineEnd) {
      const end = fieldEnd(bytes, start, lineEnd, delimiter, escapeByte);
      if (end > start && !spells(bytes, start, end, nullText))
        throw undeclaredField(bytes.toString('utf8', start, end));
      start = end + delimiter.length;
    }
  };
}

function csvReader(
  bytes: Buffer,
  delimiter: Buffer,
  syntax: CsvSyntax,
  targets: Targets,
  refusesMore: boolean,
): LineReader {
  const [quote, escapeByte] = [syntax.quote, syntax.escape].map((sign) => (sign ? sign.charCodeAt(0) : -1));
  const nullText = syntax.nullText === undefined ? undefined : Buffer.from(syntax.nullText);
  /** Gives the place after the closing quote, if there is one. */
  const readQuoted = (column: TextColumn | undefined, start: number, end: number): number | undefined => {
    let from = start;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte !== quote && byte !== escapeByte) continue;
      const isEscape = bytes[at + 1] === quote || bytes[at + 1] === byte;
      if (!isEscape && byte !== quote) continue;
      column?.append(bytes, from, at);
      if (!isEscape) return at + 1;
      from = ++at;
    }
    return undefined;
  };
  const skipsSpaces = nullText === undefined && delimiter[0] !== SPACE;
  return (lineStart, lineEnd) => {
    // Every field is read, as a quote that is left open shows that the next line is no row.
    let start = lineStart === lineEnd ? lineEnd + 1 : lineStart;
    for (let position = 0; position < targets.length || start <= lineEnd; position++) {
      const column = targets[position]?.column;
      let first = start;
      while (skipsSpaces && first < lineEnd && bytes[first] === SPACE) first++;
      const isQuoted = first < lineEnd && bytes[first] === quote;
      const end = isQuoted ? readQuoted(column, first + 1, lineEnd) : fieldEnd(bytes, start, lineEnd, delimiter, -1);
      if (end === undefined || (end < lineEnd && !holds(bytes, end, delimiter))) {
        const problem = end === undefined ? 'is not closed on its line' : 'is closed in the middle of a field';
        throw new LineFault(`a quote ${problem}: ${excerpt(bytes.toString('utf8', lineStart, lineEnd))}`);
      }
      if (refusesMore && position >= targets.length && end > start)
        throw undeclaredField(bytes.toString('utf8', start, end));
      const isNull =
        start > lineEnd ||
        (nullText !== undefined &&
          (start === end || (isQuoted ? column?.drop(nullText) : spells(bytes, start, end, nullText))));
      if (!isQuoted && !isNull) column?.append(bytes, start, end);
      column?.endValue(isNull);
      start = end + delimiter.length;
    }
  };
}
