import { sizeText } from '../../../../base/amounts.ts';
import { nameAsSql } from '../../../client/editing/keywords.ts';
import type { FolderEntry, Path } from '../../../client/metadata.ts';
import { quoteString } from '../../../sql/lexer.ts';
import type { Catalog } from './catalog.ts';
import { shortPath } from './format.ts';
import type { IconName } from './widgets.tsx';

/** An entry in the browser of sources. */
export interface TreeNode {
  readonly label: string;
  readonly icon: IconName;
  readonly detail?: string;
  /** How a statement names the entry. */
  readonly sql?: string;
  readonly hasRows?: boolean;
  readonly startsOpen?: boolean;
  children?(): Promise<TreeNode[]>;
}

/** A name as a user would type it. Both dialects take backticks. */
const sqlOf = (...path: Path): string => path.map((name) => nameAsSql(name, '`')).join('.');

function tableNode({ metadata }: Catalog, label: string, sql: string): TreeNode {
  const children = async (): Promise<TreeNode[]> =>
    (await metadata.columns(`SELECT * FROM ${sql}`)).map(({ name, type }) => ({
      label: name,
      icon: 'column',
      detail: type.toLowerCase(),
      sql: sqlOf(name),
    }));
  return { label, icon: 'table', sql, hasRows: true, children };
}

async function databaseNodes(catalog: Catalog, source?: string): Promise<TreeNode[]> {
  return (await catalog.metadata.databases(source)).map((name) => {
    const path = source ? [source, name] : [name];
    const isCurrent = !source && name === catalog.session.database;
    const children = async (): Promise<TreeNode[]> =>
      (await catalog.metadata.tables(path)).map((table) =>
        tableNode(catalog, table, isCurrent ? sqlOf(table) : sqlOf(...path, table)),
      );
    const startsOpen = isCurrent || (!source && name === 'temp');
    return { label: name, icon: 'database', sql: sqlOf(...path), startsOpen, children };
  });
}

function fileNode(catalog: Catalog, path: string, { name, isFolder, size = 0 }: FolderEntry): TreeNode {
  const table = tableNode(catalog, name, quoteString(path, catalog.session.dialect));
  return isFolder
    ? { ...table, icon: 'folder', children: () => fileNodes(catalog, path) }
    : { ...table, icon: 'file', detail: sizeText(size) };
}

async function fileNodes(catalog: Catalog, folder: string): Promise<TreeNode[]> {
  const entries = await catalog.metadata.files(folder);
  // A file lists as itself.
  const isFile = entries.length === 1 && entries[0]?.isFolder === false && folder.endsWith(`/${entries[0].name}`);
  return entries
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => Number(b.isFolder) - Number(a.isFolder))
    .map((entry) => fileNode(catalog, isFile ? folder : folder.replace(/(?<=[^/])$/, '/') + entry.name, entry));
}

export async function tableRoots(catalog: Catalog): Promise<TreeNode[]> {
  const [databases, sources] = await Promise.all([databaseNodes(catalog), catalog.metadata.sources()]);
  const sourceNodes = sources.map(({ name, scheme }): TreeNode => {
    const children = (): Promise<TreeNode[]> => databaseNodes(catalog, name);
    return { label: name, icon: 'source', detail: scheme, sql: sqlOf(name), children };
  });
  return [...databases, ...sourceNodes];
}

/** `folders` are the ones that the server allows. Empty text is its current folder. */
export async function fileRoots(catalog: Catalog, folders: readonly string[]): Promise<TreeNode[]> {
  if (folders[0] === '') return fileNodes(catalog, '');
  return folders.map((path) => ({
    ...fileNode(catalog, path, { name: shortPath(path), isFolder: true }),
    startsOpen: folders.length === 1,
  }));
}
