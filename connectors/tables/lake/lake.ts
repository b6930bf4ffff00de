import type { ScanRequest, Version } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import type { PositionDeletes } from '../table-snapshot.ts';
import type { LakeField } from './fields.ts';
import type { Constants } from './pruning.ts';

/** A file as a table's metadata names it. */
export interface LakeEntry {
  readonly location: string;
  /** The name of a file format. */
  readonly format: string;
  readonly constants: Constants;
  /** How many rows of the table it surely holds. */
  readonly leastRows: number;
  /** Set if some of its rows may be deleted by their positions. */
  readonly findDeletes?: ((context: PlanContext) => Promise<PositionDeletes[]>) | undefined;
}

/** As `KeyDeletes`. Each column is a field with the struct fields that lead to it, the outermost first. */
export interface KeyDeleteEntries<Entry extends LakeEntry> {
  readonly columns: ReadonlyArray<readonly LakeField[]>;
  readonly entries: readonly Entry[];
}

/** One version of a table whose metadata names its files. This is all that reading needs of Iceberg or Delta Lake. */
export interface Lake<Entry extends LakeEntry = LakeEntry> {
  /** For plans and errors. */
  readonly name: string;
  readonly location: string;
  readonly openedFolders?: readonly string[] | undefined;
  /** The same object in each query that reads this version with these columns. */
  readonly version: object;
  readonly columns: readonly LakeField[];
  /** A file without field ids is refused, as the table has no names to find its columns by. */
  readonly needsIds: boolean;
  readonly estimatedRows: number;
  readonly isPartitioned: boolean;
  /** The files that the request may need, by the metadata alone, and lines for EXPLAIN. */
  plan(
    request: ScanRequest,
    context: PlanContext,
  ): Promise<{ entries: readonly Entry[]; isWhole: boolean; notes: string[] }>;
  keyDeletesOf?(entries: readonly Entry[]): Array<KeyDeleteEntries<Entry>>;
  history(context: PlanContext): Promise<Version[]>;
}
