import { type Column, emptySelect, quoteText } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import { formatNamed } from '../../formats/index.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { listSql, type PathValue } from '../partition-values.ts';

export interface FilesScan {
  readonly format: string;
  readonly layout: unknown;
  /** A column that is both stored and from the path takes the path's value only in files that lack it. */
  readonly columns: ReadonlyArray<Column & { readonly stored: boolean; readonly fromPath: boolean }>;
}

export interface FilesPart {
  readonly file: FileInfo;
  readonly fileIndex: number;
  /** One for each column that comes from the path. */
  readonly values: readonly PathValue[];
  readonly piece: unknown;
}

export const connector: Connector<FilesScan, FilesPart> = {
  async open(scan, parts, context) {
    if (parts.length === 0) return emptySelect(scan.columns);
    const format = await formatNamed(scan.format);
    const stored = scan.columns.filter((column) => column.stored);
    const fromPath = scan.columns.filter((column) => column.fromPath);
    const read = { layout: scan.layout, columns: stored.map(({ name, type }) => ({ name, type })), pieces: parts };
    if (fromPath.length === 0) return format.open(read, context);

    const rows = [...new Map(parts.map(({ fileIndex, values }) => [fileIndex, values]))];
    const numberByIndex = new Map(rows.map(([fileIndex], number) => [fileIndex, number]));
    const fileNumbers = parts.map(({ fileIndex }) => numberByIndex.get(fileIndex) as number);
    const select = await format.open({ ...read, fileNumbers }, context);
    const list = scan.columns.map((column) => {
      const own = `c${stored.indexOf(column)}`;
      if (!column.fromPath) return own;
      const position = fromPath.indexOf(column);
      const lookUp = lookUpSql(
        rows.map(([, values]) => values[position] ?? null),
        column.type,
      );
      return column.stored ? `coalesce(${own}, ${lookUp})` : lookUp;
    });
    const names = [...stored.map((_, position) => `c${position}`), 'file_number'];
    return `SELECT ${list.join(', ')} FROM (${select}) AS files(${names.join(', ')})`;
  },
};

function lookUpSql(values: readonly PathValue[], type: string): string {
  const [first = null] = values;
  if (values.some((value) => value !== first)) return `${listSql(values, type)}[file_number + 1]`;
  return `CAST(${first === null ? 'NULL' : quoteText(first)} AS ${type})`;
}
