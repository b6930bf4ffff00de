import { displayLocation } from '../../../connectors/storage/index.ts';
import { allColumnsOf, type ColumnDefinition, type Relation } from '../../catalog/definitions.ts';
import { locate, relationAt } from '../../catalog/locate.ts';
import { withoutPasswords } from '../../sql/hide-passwords.ts';
import { TokenReader } from '../../sql/parser/token-reader.ts';
import { rowsAsQuery } from '../../sql/rows-as-query.ts';
import { startsQuery } from '../../sql/spellings.ts';
import { textColumns } from '../../sql/text-columns.ts';
import { indexOfColumn } from '../ddl/columns.ts';
import { columnsOfQuery, type DdlContext, type Outcome } from '../ddl/context.ts';
import { requireDatabase } from '../ddl/names.ts';
import { type Described, findDescribed } from './described.ts';
import { hiveTypeOf } from './hive-types.ts';
import { FORMAT_WORDS } from './show-create.ts';

type Line = readonly [name: string, type?: string | undefined, comment?: string | undefined];

const asResult = (lines: readonly Line[]): Outcome => ({
  query: rowsAsQuery(
    textColumns('name', 'type', 'comment'),
    lines.map(([name, type = '', comment = '']) => [name, type, comment]),
  ),
});

function columnLines(columns: readonly ColumnDefinition[], { settings }: DdlContext): Line[] {
  const spell = (type: string): string =>
    settings.dialect === 'impala' ? hiveTypeOf(type, (words) => words.toLowerCase()) : type;
  return columns.map(({ name, type, comment }) => [name, spell(type), comment]);
}

/** The sections and labels are Hive's, which scripts look for. */
function detailLines({ path, relation }: Described, ddl: DdlContext): Line[] {
  const section = (title: string, lines: readonly Line[]): Line[] =>
    lines.length > 0 ? [[''], [`# ${title}`], ...lines] : [];
  const labelled = (values: Readonly<Record<string, unknown>>): Line[] =>
    Object.entries(values).flatMap(([label, value]): Line[] =>
      value === undefined || value === '' ? [] : [[`${label}:`, String(value)]],
    );
  const common = { Database: path.at(-2), Comment: relation.comment, CreateTime: relation.created };
  const parameters = section('Table Parameters', Object.entries(relation.properties));
  if (relation.kind === 'view') {
    return [
      ...section('Detailed Table Information', labelled({ ...common, 'Table Type': 'VIRTUAL_VIEW' })),
      ...parameters,
      ...section(
        'View Information',
        labelled({ 'View Original Text': withoutPasswords(relation.sql), Dialect: relation.dialect }),
      ),
    ];
  }
  const { location, isExternal, statistics, format } = relation;
  const details = {
    Location: displayLocation(location),
    'Table Type': isExternal ? 'EXTERNAL_TABLE' : 'MANAGED_TABLE',
  };
  return [
    ...section('Partition Information', columnLines(relation.partitionColumns, ddl)),
    ...section('Detailed Table Information', labelled({ ...common, ...details, numRows: statistics?.rows })),
    ...parameters,
    ...section('Storage Information', labelled({ Format: FORMAT_WORDS[format.name] })),
  ];
}

/** The catalog's entry, if the text is nothing but its name. */
async function relationNamed(text: string, ddl: DdlContext): Promise<Relation | undefined> {
  const reader = new TokenReader(text, ddl.settings.dialect);
  const path = reader.next?.kind === 'word' || reader.next?.kind === 'name' ? reader.path() : undefined;
  const place = path && !reader.next && path[0]?.toLowerCase() !== 'dfs' ? await locate(path, ddl) : undefined;
  return place?.kind === 'own' ? relationAt(place, ddl) : undefined;
}

/** Gives name, type and comment, as Impala does. */
export async function describe(reader: TokenReader, ddl: DdlContext): Promise<Outcome> {
  if (reader.accept('DATABASE', 'SCHEMA')) {
    reader.accept('FORMATTED', 'EXTENDED');
    const name = reader.name("a database's name").toLowerCase();
    reader.end();
    const database = await requireDatabase(name, ddl);
    const row = [name, displayLocation(ddl.tables.folderOf(database)), database.comment ?? ''];
    return { query: rowsAsQuery(textColumns('name', 'location', 'comment'), [row]) };
  }
  if (reader.accept('FORMATTED', 'EXTENDED')) {
    const path = reader.path();
    reader.end();
    const described = await findDescribed(path, ddl);
    return asResult([
      ['# col_name', 'data_type', 'comment'],
      ...columnLines(described.relation.columns, ddl),
      ...detailLines(described, ddl),
    ]);
  }
  const isQuery = startsQuery(reader.next);
  const { text, inPlace } = reader.query();
  const relation = isQuery ? undefined : await relationNamed(text, ddl);
  if (relation?.kind === 'table') return asResult(columnLines(allColumnsOf(relation), ddl));
  const columns = await columnsOfQuery(isQuery ? inPlace : `SELECT * FROM ${text}`, ddl);
  const commented = relation?.columns ?? [];
  return asResult(
    columnLines(
      columns.map((column) => ({ ...column, comment: commented[indexOfColumn(commented, column.name)]?.comment })),
      ddl,
    ),
  );
}
