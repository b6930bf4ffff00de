import type { Catalog, ListedFile } from './catalog.ts';
import { nameSql } from './editor/keywords.ts';
import { shortPath, size } from './format.ts';
import type { IconName } from './widgets.tsx';

/** An entry in the browser of sources. */
export interface TreeNode {
  readonly label: string;
  readonly icon: IconName;
  readonly detail?: string;
  /** How a statement names it. */
  readonly sql?: string;
  readonly hasRows?: boolean;
  readonly startsOpen?: boolean;
  children?(): Promise<TreeNode[]>;
}

function tableNode(catalog: Catalog, label: string, sql: string): TreeNode {
  const children = async (): Promise<TreeNode[]> =>
    (await catalog.columns(`SELECT * FROM ${sql}`)).map(({ name, detail }) => ({
      label: name,
      icon: 'column',
      detail: detail.toLowerCase(),
      sql: nameSql(name),
    }));
  return { label, icon: 'table', sql, hasRows: true, children };
}

async function databaseNodes(catalog: Catalog, source?: string): Promise<TreeNode[]> {
  return (await catalog.databases(source)).map(({ name }) => {
    const sql = `${source ? `${source}.` : ''}${nameSql(name)}`;
    const isCurrent = !source && name === catalog.session.database;
    const children = async (): Promise<TreeNode[]> =>
      (await catalog.tables(sql)).map((table) =>
        tableNode(catalog, table.name, `${isCurrent ? '' : `${sql}.`}${nameSql(table.name)}`),
      );
    return { label: name, icon: 'database', sql, startsOpen: isCurrent || sql === nameSql('temp'), children };
  });
}

function fileNode(catalog: Catalog, { name, path, isFolder, size: bytes }: ListedFile): TreeNode {
  const table = tableNode(catalog, name, catalog.quote(path));
  return isFolder
    ? { ...table, icon: 'folder', children: () => fileNodes(catalog, path) }
    : { ...table, icon: 'file', detail: size(bytes) };
}

async function fileNodes(catalog: Catalog, folder: string): Promise<TreeNode[]> {
  const files = await catalog.files(folder);
  return files.sort((a, b) => Number(b.isFolder) - Number(a.isFolder)).map((file) => fileNode(catalog, file));
}

export async function tableRoots(catalog: Catalog): Promise<TreeNode[]> {
  const [databases, sources] = await Promise.all([databaseNodes(catalog), catalog.sources()]);
  const sourceNodes = sources.map(({ name, detail }): TreeNode => {
    const sql = nameSql(name);
    return { label: name, icon: 'source', detail, sql, children: () => databaseNodes(catalog, sql) };
  });
  return [...databases, ...sourceNodes];
}

/** `folders` are those that the server allows, of which empty text is its current one. */
export async function fileRoots(catalog: Catalog, folders: readonly string[]): Promise<TreeNode[]> {
  if (folders[0] === '') return fileNodes(catalog, '');
  return folders.map((path) => ({
    ...fileNode(catalog, { name: shortPath(path), path, isFolder: true, size: 0 }),
    startsOpen: folders.length === 1,
  }));
}
