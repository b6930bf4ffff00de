import type { TableFormat } from '../table-format.ts';
import { METADATA_FILE } from './file-names.ts';

export const iceberg: TableFormat = {
  name: 'iceberg',
  description: 'an Iceberg table',
  marker: 'metadata',
  markerFile: METADATA_FILE,
  mayUse: ([first]) => first === 'data' || first === 'metadata',
  ownFolders: ['metadata', 'data'],
  load: () => import('./index.ts'),
};
