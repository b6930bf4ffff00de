import { isDateOrTimestamp, SpringbokError } from '../../../base/index.ts';
import type { Writing } from '../sql/dialect.ts';
import { parameter, sql } from '../sql/statement.ts';
import { plainText } from '../sql/table-writer.ts';

function textOf(value: string, kernelType: string): string {
  if (kernelType === 'BLOB') return `hex(${value})`;
  if (kernelType === 'BOOLEAN') return `CAST(CAST(${value} AS INTEGER) AS VARCHAR)`;
  const text = plainText(value, kernelType);
  // The zero date is read as -infinity.
  return isDateOrTimestamp(kernelType) ? `replace(${text}, '-infinity', '0000-00-00')` : text;
}

export const writing: Writing = {
  begin: 'START TRANSACTION',
  textOf,

  async checkTable(ask, { schema, table }) {
    const rows = await ask(sql`
      SELECT t.TABLE_NAME, t.ENGINE, e.TRANSACTIONS FROM information_schema.TABLES t
      LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE
      WHERE t.TABLE_SCHEMA = ${parameter(schema)} AND t.TABLE_NAME = ${parameter(table)}`);
    const [, engine, hasTransactions] = rows.find(([name]) => name === table) ?? [];
    if (hasTransactions === 'YES') return;
    const kind = engine ? `${engine} has no transactions` : 'it is a view, whose tables may have no transactions';
    throw new SpringbokError(
      'UNSUPPORTED',
      `Cannot write ${schema}.${table}: ${kind}, so a failure would leave a part of the rows`,
    );
  },
};
