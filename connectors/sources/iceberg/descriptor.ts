import type { SourceDescriptor } from '../source.ts';

export const iceberg: SourceDescriptor = {
  name: 'iceberg',
  schemes: ['iceberg+https', 'iceberg+http'],
  logsIn: false,
  load: () => import('./index.ts'),
};
