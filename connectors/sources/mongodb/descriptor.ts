import type { SourceDescriptor } from '../source.ts';

export const mongodb: SourceDescriptor = {
  name: 'mongodb',
  schemes: ['mongodb', 'mongodb+srv'],
  logsIn: true,
  load: () => import('./index.ts'),
};
