import { type ErrorCode, SpringbokError } from '../../base/errors.ts';
import { applyEdits, type Edit, pointAt, positionBeforeEdits } from './edited-sql.ts';

export interface Complaint {
  readonly code: ErrorCode;
  readonly problem: string;
  readonly position: number;
  /** Set for the faults that advice can be given on. */
  readonly reason?: 'syntax' | 'unknownColumn' | 'noOverload' | 'ungrouped' | undefined;
  /** Paragraphs that follow the caret. */
  readonly advice?: readonly string[];
}

/** An error with a caret under its place in a statement. Each rewrite moves it back to the text that it was given. */
export class PlacedError extends SpringbokError {
  readonly sql: string;
  readonly complaint: Complaint;

  constructor(sql: string, complaint: Complaint) {
    const { code, problem, position, advice = [] } = complaint;
    super(code, problem, { excerpt: ['', pointAt(sql, position), ...advice].join('\n\n') });
    this.sql = sql;
    this.complaint = complaint;
  }

  /** The same error in the text that these edits were made to. */
  before(edits: readonly Edit[], sql: string): PlacedError {
    return new PlacedError(sql, { ...this.complaint, position: positionBeforeEdits(this.complaint.position, edits) });
  }
}

/** Uses `sql` with the edits made. An error points into `sql` as it was. */
export async function withEdits<T>(
  sql: string,
  edits: readonly Edit[],
  use: (edited: string) => Promise<T>,
): Promise<T> {
  try {
    return await use(applyEdits(sql, edits));
  } catch (error) {
    throw error instanceof PlacedError ? error.before(edits, sql) : error;
  }
}
