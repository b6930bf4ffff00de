import type { SourceDescriptor } from '../source.ts';

export const postgres: SourceDescriptor = {
  name: 'postgres',
  schemes: ['postgres', 'postgresql'],
  logsIn: true,
  load: () => import('./index.ts'),
};
