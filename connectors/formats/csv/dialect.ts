import { counted, SpringbokError } from '../../../base/index.ts';
import { badLine } from '../text/errors.ts';
import { type CsvRecord, isEmptyRecord, type Syntax } from './records.ts';

/** What it takes to read a file's records. */
export interface Dialect extends Syntax {
  readonly lineEnd: string;
  /** The number of fields in a tidy record. */
  readonly width: number;
  readonly nulls: readonly string[];
  /** Whether `""` is NULL in a column of text. */
  readonly quotedNulls: boolean;
  /** Whether a short record ends in NULLs. */
  readonly padsRecords: boolean;
}

/** Whether the kernel's reader can be told this dialect. */
export function kernelKnows({ delimiter, lineEnd, quote, escape: escaper, nulls }: Dialect): boolean {
  const clashes = nulls.some((text) => [delimiter, quote, escaper].some((sign) => sign !== '' && text.includes(sign)));
  return /^[^\w \\\u0080-\uffff]$/.test(delimiter) && lineEnd !== '\r' && !clashes && escaper !== delimiter;
}

// Inspection and rewriting both go by these rules, so they agree on which records are rows.

export function isRow(record: CsvRecord, { nulls, quotedNulls }: Dialect): boolean {
  // Where an empty field is a value, as in Hive's text, a record of empty fields is a row. So is one whose writer quotes
  // only where it must, and has written `""`.
  if (!isEmptyRecord(record)) return true;
  return record.fields.length > 1 && (!nulls.includes('') || (!quotedNulls && record.quoted.length > 0));
}

/** A fault that another way of quoting may mend. */
export class QuotingError extends SpringbokError {
  constructor(location: string, line: number, problem: string) {
    const advice = 'If the file quotes in another way, name it with the options quote and escape';
    super('BAD_DATA', badLine(location, line, `${problem}. ${advice}`).message);
  }
}

/** Why a record does not fit a table of `columns` columns, if it does not. */
export function misfit(record: CsvRecord, columns: number, required: number, dialect: Dialect): string | undefined {
  const { fields, fault } = record;
  if (fault) return fault;
  if (fields.length >= required && fields.length <= columns) return undefined;
  const counts = `${counted(fields.length, 'field')}, and the table has ${counted(required, 'column')}`;
  if (fields.length > columns && fields.slice(columns).some((field) => field.trim() !== '')) {
    return `it has ${counts}. Put quotes around a value that holds the delimiter, or check the options delim and skip`;
  }
  if (fields.length < required && !dialect.padsRecords) {
    return `it has ${counts}. The option null_padding => true reads missing fields as NULL, and footer => N drops the last N rows`;
  }
  return undefined;
}
