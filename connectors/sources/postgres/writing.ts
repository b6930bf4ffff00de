import { isDateOrTimestamp, parseType, printType } from '../../../base/index.ts';
import type { Writing } from '../sql/dialect.ts';
import { plainText } from '../sql/table-writer.ts';

const WRONG_OBJECT_TYPE = '42809';

function textOf(value: string, kernelType: string): string {
  if (kernelType === 'BLOB') return `'\\x' || hex(${value})`;
  const text = plainText(value, kernelType);
  if (isDateOrTimestamp(kernelType)) return `regexp_replace(${text}, ' \\(BC\\)(.*)', '\\1 BC')`;
  const list = parseType(kernelType);
  if (list.kind !== 'list') return text;
  const item = `springbok_element_${kernelType.length}`;
  const content = textOf(item, printType(list.element));
  const quoted =
    list.element.kind === 'list' ? content : `'"' || replace(replace(${content}, '\\', '\\\\'), '"', '\\"') || '"'`;
  const items = `array_to_string(list_transform(${value}, lambda ${item}: coalesce(${quoted}, 'NULL')), ',')`;
  return `CASE WHEN ${value} IS NOT NULL THEN concat('{', ${items}, '}') END`;
}

export const writing: Writing = {
  begin: `BEGIN; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres';
    SET LOCAL array_nulls = on`,
  textOf,

  // This mode lets reads pass, such as those of the statement's own query. A foreign table takes no lock.
  async lockTable(session, table) {
    await session.run(`SAVEPOINT locking; LOCK TABLE ${table} IN SHARE ROW EXCLUSIVE MODE`).catch(async (error) => {
      if (error.code !== WRONG_OBJECT_TYPE) throw error;
      await session.run('ROLLBACK TO locking');
    });
    await session.run('RELEASE locking');
  },

  checkTable: async () => undefined,
};
