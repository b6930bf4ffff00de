import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type Dialect, splitStatements } from '../../coordinator/index.ts';
import { causeOf } from '../messages.ts';
import { readText } from '../text-file.ts';

export interface BenchQuery {
  readonly name: string;
  readonly sql: string;
}

async function filesAt(path: string): Promise<string[]> {
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const names = (await readdir(path)).filter((name) => /^[^.].*\.sql$/i.test(name));
    return names.sort(new Intl.Collator('en', { numeric: true }).compare).map((name) => join(path, name));
  } catch (error) {
    throw new Error(`Cannot read the queries in ${path}: ${causeOf(error)}`);
  }
}

export async function readStatements(file: string, dialect: Dialect): Promise<string[]> {
  const { complete, rest } = splitStatements(await readText(file, 'script'), dialect);
  return rest === undefined ? [...complete] : [...complete, rest];
}

/** Each statement of a folder's `.sql` files, or of one file, is a query. */
export async function readQueries(path: string, dialect: Dialect): Promise<BenchQuery[]> {
  const queries: BenchQuery[] = [];
  for (const file of await filesAt(path)) {
    const statements = await readStatements(file, dialect);
    const name = basename(file).replace(/\.sql$/i, '');
    queries.push(...statements.map((sql, at) => ({ name: statements.length > 1 ? `${name}#${at + 1}` : name, sql })));
  }
  if (queries.length === 0) throw new Error(`There is no query in ${path}. Give a folder of .sql files, or one file`);
  return queries;
}
