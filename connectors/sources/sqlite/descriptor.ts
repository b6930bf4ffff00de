import type { SourceDescriptor } from '../source.ts';

export const sqlite: SourceDescriptor = {
  name: 'sqlite',
  schemes: [],
  logsIn: false,
  load: () => import('./index.ts'),
};
