import { loadOnce } from '../../base/index.ts';
import type { ResolveRequest, Table } from '../contracts/connector.ts';
import type { PlanContext, ReadContext } from '../contracts/context.ts';
import type { TaskOutcome, TrackedSink } from './sinks.ts';

/** Where a table of a table format is. */
export interface TablePlace {
  /** For plans and errors. */
  readonly name: string;
  /** The table's folder. */
  readonly location: string;
  /** As `TableSnapshot.openedFolders`. */
  readonly openedFolders?: readonly string[] | undefined;
}

export interface TableFormatModule {
  resolveAt(place: TablePlace, request: ResolveRequest, context: PlanContext): Promise<Table>;
  /** For a format that can be written: writes the rows of one task. */
  writeFiles?(select: string, sink: TrackedSink, context: ReadContext): Promise<TaskOutcome>;
}

/** A format whose metadata, and not its folder, says which files make up a table. Descriptors import no reader. */
export interface TableFormat {
  /** In lower case. It follows STORED AS, and the catalog stores it. */
  readonly name: string;
  /** Completes "it is". */
  readonly description: string;
  /** The folder in a table's that holds its metadata. */
  readonly marker: string;
  /** For a marker with a common name: one of its files must have such a name. */
  readonly markerFile?: RegExp;
  /** Whether a table may keep files in the folder that these names lead to from its own. */
  mayUse(names: readonly string[]): boolean;
  /** For a format that can be written: the folders that go when a managed table is dropped. */
  readonly ownFolders?: readonly string[];
  load(): Promise<TableFormatModule>;
}

const descriptors: TableFormat[] = [];

export const TABLE_FORMATS: readonly TableFormat[] = descriptors;

export function registerTableFormat(descriptor: TableFormat): void {
  descriptors.push({ ...descriptor, load: loadOnce(descriptor.load) });
}

export const findTableFormat = (name: string): TableFormat | undefined =>
  TABLE_FORMATS.find((format) => format.name === name);
