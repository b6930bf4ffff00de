import type { SourceDescriptor } from '../source.ts';

export const mysql: SourceDescriptor = {
  name: 'mysql',
  schemes: ['mysql', 'mariadb'],
  logsIn: true,
  load: () => import('./index.ts'),
};
