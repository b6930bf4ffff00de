import { type Column, emptySelect, mapBounded } from '../../../base/index.ts';
import type { Connector } from '../../contracts/connector.ts';
import { unionAll } from '../../formats/union-all.ts';
import { type FilesPart, type FilesScan, connector as files } from '../scan/connector.ts';
import { withOpenedFolders } from './opened-folders.ts';

/** How files of one format and one schema are read. */
export interface Reading {
  /** Of the columns as the files store them. */
  readonly scan: FilesScan;
  /** For each requested column, SQL over those, which are named `c0`, `c1` and so on. */
  readonly list: readonly string[];
}

export interface TableScan {
  readonly columns: readonly Column[];
  readonly readings: readonly Reading[];
  /** As in `DeclaredTable`. */
  readonly openedFolders?: readonly string[] | undefined;
}

export interface TablePart extends FilesPart {
  /** An index into the scan's readings. */
  readonly reading: number;
}

const PARALLEL_RUNS = 4;

export const connector: Connector<TableScan, TablePart> = {
  async open({ columns, readings, openedFolders }, parts, given) {
    const context = withOpenedFolders(given, openedFolders);
    if (parts.length === 0) return emptySelect(columns);
    const runs: Array<[TablePart, ...TablePart[]]> = [];
    for (const part of parts) {
      const last = runs.at(-1);
      if (last?.[0].reading === part.reading) last.push(part);
      else runs.push([part]);
    }
    const selects = await mapBounded(runs, PARALLEL_RUNS, async (run) => {
      const { scan, list } = readings[run[0].reading] as Reading;
      const names = scan.columns.map((_, position) => `c${position}`).join(', ') || 'unread';
      return `SELECT ${list.join(', ') || 'NULL'} FROM (${await files.open(scan, run, context)}) AS stored(${names})`;
    });
    return unionAll(selects);
  },
};
