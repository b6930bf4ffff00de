import type { Ask, Catalog, TableDescription, TableName } from '../sql/dialect.ts';
import { parameter, sql } from '../sql/statement.ts';
import { remoteType, SPATIAL } from './types.ts';
import { writeRuleOf } from './writing.ts';

const SYSTEM_DATABASES = ['information_schema', 'mysql', 'performance_schema', 'sys'];
const GUESSED_VIEW_ROWS = 100_000;

/** The spatial reference system that each spatial column declares, or 0. */
async function sridsOf(ask: Ask, { schema, table }: TableName): Promise<[string | null | undefined, number][]> {
  const [[version] = []] = await ask(sql`SELECT VERSION()`);
  const isMariaDb = version?.includes('MariaDB');
  if (!isMariaDb && version?.startsWith('5.')) return [];
  const view = isMariaDb
    ? '(SELECT G_TABLE_SCHEMA s, G_TABLE_NAME t, G_GEOMETRY_COLUMN c, SRID srid FROM information_schema.GEOMETRY_COLUMNS)'
    : '(SELECT TABLE_SCHEMA s, TABLE_NAME t, COLUMN_NAME c, SRS_ID srid FROM information_schema.ST_GEOMETRY_COLUMNS)';
  const rows = await ask(sql`SELECT c, srid FROM ${view} g WHERE s = ${parameter(schema)} AND t = ${parameter(table)}`);
  return rows.map(([column, srid]) => [column, Number(srid)]);
}

async function describe(ask: Ask, { schema, table }: TableName): Promise<TableDescription> {
  const about = async (list: string, view: string, ending = ''): Promise<(string | null)[][]> => {
    const rows = await ask(sql`
      SELECT TABLE_SCHEMA, TABLE_NAME, ${list} FROM information_schema.${view}
      WHERE TABLE_SCHEMA = ${parameter(schema)} AND TABLE_NAME = ${parameter(table)} ${ending}`);
    // The catalog may compare names without their letter case.
    return rows.filter((row) => row[0] === schema && row[1] === table).map((row) => row.slice(2));
  };
  const transactions = '(SELECT e.TRANSACTIONS FROM information_schema.ENGINES e WHERE e.ENGINE = TABLES.ENGINE)';
  const [[kind, rowCount, hasTransactions] = []] = await about(`TABLE_TYPE, TABLE_ROWS, ${transactions}`, 'TABLES');
  const indexes = await about('COLUMN_NAME', 'STATISTICS', `AND SEQ_IN_INDEX = 1 AND INDEX_TYPE = 'BTREE'`);
  const rows = await about(
    `COLUMN_NAME, IS_NULLABLE, DATA_TYPE, COLUMN_TYPE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION, NUMERIC_SCALE,
      DATETIME_PRECISION, CHARACTER_SET_NAME, COLLATION_NAME`,
    'COLUMNS',
    'ORDER BY ORDINAL_POSITION',
  );
  const isSpatial = rows.some(([, , name]) => SPATIAL.test(String(name)));
  const srids = new Map(isSpatial ? await sridsOf(ask, { schema, table }) : []);
  const columns = rows.map((row) => {
    const [remoteName, nullable, name, declaration, length, precision, scale, digits, characterSet, collation] = row;
    const type = {
      name: String(name),
      declaration: String(declaration),
      length: Number(length),
      precision: Number(precision),
      scale: Number(scale),
      fractionDigits: Number(digits),
      characterSet: characterSet ?? '',
      collation: collation ?? '',
    };
    return {
      remoteName: String(remoteName),
      type: remoteType(type),
      writeRule: writeRuleOf(type, nullable !== 'NO', srids.get(remoteName) ?? 0),
      nullable: nullable !== 'NO' || kind === 'VIEW',
      indexed: indexes.some(([column]) => column === remoteName),
    };
  });
  return {
    columns,
    // The server's own tables, such as its list of sessions, are seldom the same twice.
    lacksSnapshots: hasTransactions === 'NO' && !SYSTEM_DATABASES.includes(schema),
    estimatedRows: Math.max(1, Number(rowCount ?? GUESSED_VIEW_ROWS)),
  };
}

export const catalog: Catalog = {
  async defaultSchemas(ask) {
    return (await ask(sql`SELECT DATABASE()`)).flatMap(([database]) => database ?? []);
  },
  async tables(ask, name) {
    const where = name === undefined ? '' : sql`WHERE TABLE_NAME = ${parameter(name)}`;
    const rows = await ask(sql`SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES ${where} ORDER BY 1, 2`);
    return rows.map(([schema, table]) => ({ schema: String(schema), table: String(table) }));
  },
  describe,
  isSystemSchema: (schema) => SYSTEM_DATABASES.includes(schema),
};
