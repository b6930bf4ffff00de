import { randomUUID } from 'node:crypto';
import { maxOf } from '../../../../base/index.ts';
import { FIRST_PARTITION_ID, type Metadata, type Schema, type Spec, snapshotWithId } from '../metadata.ts';
import type { IcebergTable, Update } from '../table.ts';
import { unwritable, WRITTEN_VERSION } from './commit.ts';

// What a REST catalog does with a commit's updates, for the tables whose metadata we write ourselves.

const PREVIOUS_VERSIONS = 100;
const UNSORTED = { 'sort-orders': [{ 'order-id': 0, fields: [] }], 'default-sort-order-id': 0 };

export const lastPartitionId = ({ 'partition-specs': specs, 'last-partition-id': last }: Metadata): number =>
  maxOf(
    specs.flatMap(({ fields }) => fields.map((field, at) => field['field-id'] ?? FIRST_PARTITION_ID + at)),
    (id) => id,
    last ?? FIRST_PARTITION_ID - 1,
  );

/** Later than the last commit, whatever its writer's clock said, so that a moment names one snapshot. */
export const nextMoment = (metadata: Metadata): number => Math.max(Date.now(), metadata['last-updated-ms'] + 1);

/** Of a table that has no columns yet. */
export function blankMetadata(location: string): Metadata {
  return {
    ...{ 'format-version': WRITTEN_VERSION, 'table-uuid': randomUUID(), location, 'last-sequence-number': 0 },
    ...{ 'last-updated-ms': 0, 'last-column-id': 0, schemas: [], 'current-schema-id': -1 },
    ...{ 'partition-specs': [], 'default-spec-id': -1, ...UNSORTED, properties: {}, refs: {} },
    ...{ snapshots: [], 'snapshot-log': [], 'metadata-log': [], statistics: [], 'partition-statistics': [] },
  };
}

function upgraded(metadata: Metadata, table: IcebergTable): Partial<Metadata> {
  if (metadata.snapshots.some(({ manifests }) => manifests))
    throw unwritable(table, 'a table with snapshots that have no manifest lists');
  const numbered = (spec: Spec): Spec => ({
    ...spec,
    fields: spec.fields.map((field, at) => ({ 'field-id': FIRST_PARTITION_ID + at, ...field })),
  });
  return {
    ...{ 'format-version': WRITTEN_VERSION, schema: undefined, 'partition-spec': undefined },
    ...(!metadata['sort-orders'] && UNSORTED),
    'table-uuid': metadata['table-uuid'] ?? randomUUID(),
    'partition-specs': metadata['partition-specs'].map(numbered),
  };
}

function withoutSnapshots(metadata: Metadata, ids: ReadonlySet<bigint>): Partial<Metadata> {
  const isKept = (one: { readonly 'snapshot-id': bigint }): boolean => !ids.has(one['snapshot-id']);
  const log = metadata['snapshot-log'];
  return {
    snapshots: metadata.snapshots.filter(isKept),
    // A gap in the log would give a moment the wrong snapshot.
    'snapshot-log': log.slice(log.findLastIndex((entry) => !isKept(entry)) + 1),
    statistics: metadata.statistics.filter(isKept),
    'partition-statistics': metadata['partition-statistics'].filter(isKept),
  };
}

function changesOf(update: Update, metadata: Metadata, table: IcebergTable, now: number): Partial<Metadata> {
  switch (update.action) {
    case 'add-snapshot':
      return {
        snapshots: [...metadata.snapshots, update.snapshot],
        'last-sequence-number': update.snapshot['sequence-number'] ?? 0,
      };
    case 'set-snapshot-ref': {
      const { action, 'ref-name': name, ...reference } = update;
      const id = reference['snapshot-id'];
      const isNew = !snapshotWithId(table.metadata, id);
      const time = (isNew ? snapshotWithId(metadata, id)?.['timestamp-ms'] : undefined) ?? now;
      return {
        refs: { ...metadata.refs, [name]: reference },
        'current-snapshot-id': id,
        'snapshot-log': [...metadata['snapshot-log'], { 'snapshot-id': id, 'timestamp-ms': time }],
      };
    }
    case 'remove-snapshots':
      return withoutSnapshots(metadata, new Set(update['snapshot-ids']));
    case 'add-schema':
      return { schemas: [...metadata.schemas, update.schema], 'last-column-id': update['last-column-id'] };
    case 'set-current-schema': {
      const id = update['schema-id'];
      return { 'current-schema-id': id < 0 ? (metadata.schemas.at(-1) as Schema)['schema-id'] : id };
    }
    case 'add-spec':
      return { 'partition-specs': [...metadata['partition-specs'], update.spec] };
    case 'set-default-spec': {
      const id = update['spec-id'];
      return { 'default-spec-id': id < 0 ? (metadata['partition-specs'].at(-1) as Spec)['spec-id'] : id };
    }
    case 'set-properties':
      return { properties: { ...metadata.properties, ...update.updates } };
    case 'remove-properties': {
      const kept = Object.entries(metadata.properties).filter(([key]) => !update.removals.includes(key));
      return { properties: Object.fromEntries(kept) };
    }
    case 'upgrade-format-version':
      return upgraded(metadata, table);
  }
}

export function withUpdates(table: IcebergTable, updates: readonly Update[]): IcebergTable {
  const now = nextMoment(table.metadata);
  let { metadata } = table;
  for (const update of updates) metadata = { ...metadata, ...changesOf(update, metadata, table, now) } as Metadata;
  return { ...table, metadata: { ...metadata, 'last-partition-id': lastPartitionId(metadata) } };
}

/** What the next metadata file holds. `previous` is the path of the one that `base` was read from. */
export function nextMetadata(base: IcebergTable, updates: readonly Update[], previous: string | undefined): Metadata {
  const { metadata } = withUpdates(base, updates);
  const most = Number(metadata.properties['write.metadata.previous-versions-max']) || PREVIOUS_VERSIONS;
  const logged = previous ? [{ 'metadata-file': previous, 'timestamp-ms': base.metadata['last-updated-ms'] }] : [];
  return {
    ...metadata,
    'last-updated-ms': nextMoment(base.metadata),
    'metadata-log': [...metadata['metadata-log'], ...logged].slice(-most),
  };
}

/** The step that makes a snapshot the current one. */
export const setMain = ({ refs }: Metadata, id: bigint): Update => ({
  ...refs.main,
  ...{ action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id },
});
