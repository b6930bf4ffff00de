import type { FormatDescriptor } from '../registry.ts';

export const csv: FormatDescriptor = {
  name: 'csv',
  functions: ['read_csv', 'read_csv_auto'],
  extensions: ['csv', 'tsv', 'txt', 'psv', 'tab'],
  text: {},
  copy: { names: ['csv', 'tsv', 'txt'], load: () => import('./encoding.ts') },
  load: () => import('./index.ts'),
};
