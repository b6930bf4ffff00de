import type { Position } from '../../coordinator/client/editing/position.ts';
import { withClauseBefore } from '../../coordinator/client/editing/tables-in-statement.ts';
import type { Settings } from '../../coordinator/index.ts';
import type { Candidate } from '../editor/completion-menu.ts';
import type { Listings } from './names.ts';
import { pathCandidates } from './paths.ts';
import { nameAsSql } from './quoting.ts';

const FOLDER_OR_DATA_FILE =
  /\/$|\.(csv|tsv|txt|json|jsonl|ndjson|parquet|avro|arrows?|feather|zip|xls[xmb]?|ods)(\.\w+)?$/i;
/** SHOW DATABASES lists it only while there are temporary tables. */
const TEMPORARY_DATABASE = 'temp';

interface Contents {
  readonly tables: readonly string[];
  /** Databases, sources and schemas. */
  readonly places: readonly string[];
}

async function contentsOf(path: readonly string[], { names }: Listings): Promise<Contents> {
  const listed = await names(`SHOW TABLES IN ${path.map((name) => nameAsSql(name, '`', 'standard')).join('.')}`);
  // A source lists its tables with their schemas.
  const isInSchema = (name: string): boolean => path.length === 1 && name.includes('.');
  return {
    tables: listed.filter((name) => !isInSchema(name)),
    places: listed.filter(isInSchema).map((name) => name.slice(0, name.indexOf('.'))),
  };
}

/** A bare SHOW TABLES would wait for every source. */
async function contentsAtStart(database: string, listings: Listings): Promise<Contents> {
  const places = (await Promise.all(['SHOW DATABASES', 'SHOW SOURCES'].map(listings.names))).flat();
  const near = [database.split('.'), ...(places.includes(TEMPORARY_DATABASE) ? [[TEMPORARY_DATABASE]] : [])];
  const contents = await Promise.all(near.map((path) => contentsOf(path, listings)));
  return { tables: contents.flatMap(({ tables }) => tables), places };
}

/** All that can be a table or a database at a position, whatever has been typed of it. */
export async function tableCandidates(
  position: Position,
  listings: Listings,
  { database, dialect }: Settings,
): Promise<Candidate[]> {
  const { expected, qualifier, typed, quote, sql, tokens } = position;
  const { tables, places } = await (qualifier.length > 0
    ? contentsOf(qualifier, listings)
    : contentsAtStart(database, listings));
  const named = (names: readonly string[], after = ''): Candidate[] =>
    names.map((name) => ({ label: name + after, text: nameAsSql(name, quote, dialect) + after }));
  if (expected === 'database') return named(places);
  if (qualifier.length > 0 || quote) return [...named(tables), ...named(places, '.')];
  const files = await pathCandidates(typed, listings.entries, dialect);
  const readers = typed ? (await listings.names('SHOW FUNCTIONS')).filter((name) => /^(read_|excel_)/.test(name)) : [];
  return [
    ...named(withClauseBefore(sql, tokens, Infinity).names),
    ...files.filter(({ label }) => FOLDER_OR_DATA_FILE.test(label)),
    ...named(tables),
    ...named(places, '.'),
    ...named(readers, '('),
  ];
}
