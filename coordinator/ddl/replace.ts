import { listPartitions } from '../../connectors/tables/index.ts';
import { SpringbokError } from '../../kernel/index.ts';
import { declare, type Relation } from '../catalog/definitions.ts';
import { type OwnPlace, showPlace } from '../catalog/locate.ts';
import type { DdlContext } from './context.ts';

/** Fills a table's successor. That may read the table, so rows that another statement writes meanwhile would be lost. */
export async function unlessWritten<T>(
  place: OwnPlace,
  old: Relation | undefined,
  ddl: DdlContext,
  fill: () => Promise<T>,
): Promise<T> {
  if (old?.kind !== 'table') return fill();
  // A table that cannot be read can still be replaced.
  const files = (): Promise<string> =>
    listPartitions(declare(place.database, old), ddl.context).then(
      (partitions) => partitions.flatMap((partition) => partition.files.map(({ location }) => location)).join('\n'),
      () => '',
    );
  const before = await files();
  const result = await fill();
  if ((await files()) === before) return result;
  throw new SpringbokError('UNAVAILABLE', `Another write changed ${showPlace(place)} meanwhile. It was not replaced`);
}
