import { foldName } from '../../../base/index.ts';
import type { FormatDescriptor } from '../registry.ts';

export const parquet: FormatDescriptor = {
  name: 'parquet',
  functions: ['read_parquet', 'parquet_scan'],
  extensions: ['parquet', 'parq', 'pq'],
  magic: { description: 'a Parquet file', signatures: ['PAR1'], isAmbiguous: true },
  storedAs: [
    {
      name: 'parquet',
      keywords: ['PARQUET', 'PARQUETFILE'],
      serde: 'ParquetHiveSerDe',
      inputFormat: 'MapredParquetInputFormat',
      mergeOptions: (_, columns) => ({
        nanosecondColumns: columns.filter(({ type }) => type === 'TIMESTAMP_NS').map(({ name }) => foldName(name)),
      }),
      encodingFor: async () => (await import('./encoding.ts')).PARQUET,
    },
  ],
  copy: { names: ['parquet', 'parq', 'pq'], load: () => import('./encoding.ts') },
  load: () => import('./index.ts'),
};
