import { SpringbokError } from '../../../base/index.ts';

/** Hive's delimited text: columns by position, and no quotes. */
export interface TextSyntax {
  readonly name: 'text';
  readonly fieldDelimiter: string;
  readonly collectionDelimiter: string;
  readonly mapKeyDelimiter: string;
  readonly escape?: string | undefined;
  readonly nullText: string;
  readonly headerLines: number;
}

/** Hive's OpenCSVSerde: columns by position, with quotes. */
export interface CsvSyntax {
  readonly name: 'csv';
  readonly fieldDelimiter: string;
  readonly quote: string;
  readonly escape: string;
  readonly headerLines: number;
  /** Only Spark's CSV has this. An empty field is then NULL too, and a blank line is no row. */
  readonly nullText?: string | undefined;
}

export type Syntax = TextSyntax | CsvSyntax;

/** What is wrong with a line. The reader adds the file's name. */
export class LineFault extends Error {}

export function undeclaredField(text: string): LineFault {
  const advice = 'Declare it, or give it up with INSERT OVERWRITE t SELECT * FROM t';
  return new LineFault(`rewriting it would lose "${text.slice(0, 60)}", which its table does not declare. ${advice}`);
}

export function checkSyntax(syntax: Syntax): void {
  const nested = syntax.name === 'text' ? [syntax.collectionDelimiter, syntax.mapKeyDelimiter] : [];
  const signs = [syntax.escape ?? '', syntax.name === 'csv' ? syntax.quote : ''];
  if ([syntax.fieldDelimiter, ...nested].some((delimiter) => !/^[^\r\n]+$/.test(delimiter))) {
    throw new SpringbokError('UNSUPPORTED', "A text table's delimiter cannot be empty or hold a line end");
  }
  if (signs.some((sign) => Buffer.byteLength(sign) > 1)) {
    throw new SpringbokError('UNSUPPORTED', "A text table's quote and escape must each be one ASCII character");
  }
}
