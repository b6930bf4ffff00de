import { withOpenedFolders } from '../scan/opened-folders.ts';
import type { TableFormatModule } from '../table-format.ts';
import { loadFromFolder } from './find-metadata.ts';
import { resolveIceberg } from './resolve.ts';

export const resolveAt: TableFormatModule['resolveAt'] = (place, request, context) =>
  resolveIceberg(
    place.location,
    () => loadFromFolder(place, withOpenedFolders(context, place.openedFolders)),
    request,
    context,
  );

export const writeFiles: TableFormatModule['writeFiles'] = async (select, sink, context) =>
  (await import('./write/data-files.ts')).writeFiles(select, sink, context);
