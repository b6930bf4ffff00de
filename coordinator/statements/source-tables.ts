import { SpringbokError } from '../../base/index.ts';
import type { SourceCatalog, SourceTable } from '../../connectors/index.ts';
import { type SourcePlace, showPlace } from '../catalog/locate.ts';
import type { DdlContext } from './context.ts';

export function unchangeable(place: SourcePlace): never {
  const problem = `${showPlace(place)} is in the source ${place.source}`;
  throw new SpringbokError('UNSUPPORTED', `${problem}, where this statement cannot make or change it`);
}

export async function catalogAt(place: SourcePlace, ddl: DdlContext): Promise<SourceCatalog> {
  return (await ddl.pool.named(ddl.sourceUrls, place.source)).catalog ?? unchangeable(place);
}

/** Undefined if there is no such table and that may be. */
export async function tableInSource(
  place: SourcePlace,
  mayLack: boolean,
  ddl: DdlContext,
): Promise<SourceTable | undefined> {
  const table = await (await catalogAt(place, ddl)).openTable(place.path, ddl.context);
  if (table || mayLack) return table;
  throw new SpringbokError('NOT_FOUND', `Table ${showPlace(place)} does not exist`);
}

export const requireInSource = async (place: SourcePlace, ddl: DdlContext): Promise<SourceTable> =>
  (await tableInSource(place, false, ddl)) as SourceTable;
