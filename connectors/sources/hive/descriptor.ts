import type { SourceDescriptor } from '../source.ts';

export const hive: SourceDescriptor = {
  name: 'hive',
  schemes: ['thrift'],
  logsIn: false,
  load: () => import('./index.ts'),
};
