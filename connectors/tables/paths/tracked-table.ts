import { sizedCache } from '../../../base/index.ts';
import type { ResolveRequest, Table } from '../../contracts/connector.ts';
import type { PlanContext } from '../../contracts/context.ts';
import {
  absoluteLocation,
  childLocation,
  displayLocation,
  storageFor,
  withoutTrailingSlash,
} from '../../storage/index.ts';
import { TrackedFolder } from '../listing/tracked-folders.ts';
import { findTableFormat, type TableFormat } from '../table-format.ts';
import { resolveFiles } from './snapshot.ts';

/** A table's folder may have a great many entries, which only its first query lists. */
const knownFormats = sizedCache<TableFormat>(10_000);

async function rememberedFormat(location: string, context: PlanContext): Promise<TableFormat | undefined> {
  const format = knownFormats.get(location);
  return format && (await (await storageFor(location)).stat(childLocation(location, format.marker), context)) && format;
}

/** What a path stands for in a query: a table of a table format if its folder is one, or else plain files. */
export async function resolvePath(typed: string, request: ResolveRequest, context: PlanContext): Promise<Table> {
  const location = withoutTrailingSlash(absoluteLocation(typed, context.workingDirectory));
  let format = await rememberedFormat(location, context);
  if (!format) {
    try {
      return await resolveFiles({ locations: [typed], options: {}, mentionedNames: request.mentionedNames }, context);
    } catch (error) {
      const isWhole = error instanceof TrackedFolder && withoutTrailingSlash(error.root) === location;
      format = isWhole ? findTableFormat(error.format ?? '') : undefined;
      if (!format) throw error;
    }
  }
  // A folder that has ceased to be such a table fails here once, and is then looked at anew.
  knownFormats.delete(location);
  const table = await (await format.load()).resolveAt({ name: displayLocation(typed), location }, request, context);
  knownFormats.set(location, format);
  return table;
}
