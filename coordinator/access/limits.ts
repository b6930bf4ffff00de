import { SpringbokError } from '../../kernel/index.ts';
import { tokenize } from '../sql/lexer.ts';

/** A server's one thread reads every client's SQL. */
export const MAX_SERVED_SQL_MIB = 1;
export const MAX_OWN_SQL_MIB = 16;
const MAX_BRACKET_DEPTH = 200;

export function checkSqlLimits(sql: string, maxMiB: number): void {
  if (Buffer.byteLength(sql) > maxMiB * 2 ** 20) {
    throw new SpringbokError('LIMIT_EXCEEDED', `The statement is larger than ${maxMiB} MiB`);
  }
  if (tokenize(sql).some(({ depth }) => depth > MAX_BRACKET_DEPTH)) {
    throw new SpringbokError('LIMIT_EXCEEDED', `The statement nests brackets more than ${MAX_BRACKET_DEPTH} deep`);
  }
}
