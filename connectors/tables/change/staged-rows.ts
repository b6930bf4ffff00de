import type { Column } from '../../../base/index.ts';
import type { Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { PARQUET } from '../../formats/parquet/encoding.ts';
import { makeStaging, removeStaging } from '../../storage/commit/change.ts';
import { stagedFile, stagingOf } from '../../storage/commit/log.ts';
import { cannotWrite } from '../../storage/failures.ts';
import { storageFor } from '../../storage/index.ts';
import { cleanUpSignal } from '../../storage/timeouts.ts';
import { withWriteId } from '../../storage/write-ids.ts';
import type { Partition } from '../declared/partitions.ts';
import { tableOfDeclared } from '../declared/snapshot.ts';
import type { WrittenFile } from '../sinks.ts';
import type { RowLayout, TableWrite } from '../table-write.ts';
import { folderDestination } from '../write/destination.ts';
import { checkMayChange, folderAt } from '../write/places.ts';

/** Rows that one query of a statement leaves for the next. They lie in a table's log folder, where its daemons reach them. */
export interface StagedRows {
  destinationOf(layout: RowLayout): TableWrite['destinationOf'];
  /** `columns` are those that the layout stores. */
  read(files: readonly WrittenFile[], columns: readonly Column[], rows: number): Promise<Table>;
}

/** Version 2 stores a run of rows' positions in a few bytes. */
const ENCODING = { ...PARQUET, options: { ...PARQUET.options, PARQUET_VERSION: 'V2' } };

export function withStagedRows<T>(
  location: string,
  context: PlanContext,
  use: (staged: StagedRows) => Promise<T>,
): Promise<T> {
  const root = folderAt(location, context);
  return withWriteId(async (write) => {
    await checkMayChange(root, context);
    const folder = stagingOf(root, write);
    const staging = { write, root, otherRoots: {}, keepsEmptyFile: false };
    const read: StagedRows['read'] = async (written, columns, estimatedRows) => {
      const names = new Set(written.map(({ name }) => stagedFile(folder, name)));
      const entries = await (await storageFor(root)).list(folder, context);
      const files = entries.flatMap(({ location, size, identity }) =>
        names.has(location) ? [{ location, size, identity }] : [],
      );
      if (files.length < names.size)
        throw cannotWrite('UNAVAILABLE', root, 'files that were staged for it have been removed. Nothing was changed');
      const partition: Partition = { values: [], location: folder, format: { name: 'parquet' }, files };
      return tableOfDeclared(
        { ...partition, name: 'changed rows', columns, partitionColumns: [], partitions: [] },
        { estimatedRows, locations: [folder], inspectedFiles: undefined, values: [[]], load: async () => [partition] },
        { mentionedNames: new Set() },
      );
    };
    try {
      await makeStaging(root, write, context);
      return await use({
        destinationOf: (layout) => (columns) =>
          folderDestination({ encoding: ENCODING, layout }, columns, staging, context),
        read,
      });
    } finally {
      await removeStaging(root, write, { ...context, signal: cleanUpSignal() }).catch(() => undefined);
    }
  });
}
