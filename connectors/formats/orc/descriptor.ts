import type { FormatDescriptor } from '../registry.ts';

export const orc: FormatDescriptor = {
  name: 'orc',
  functions: ['read_orc'],
  extensions: ['orc'],
  magic: { description: 'an ORC file', signatures: ['ORC'], isAmbiguous: true },
  storedAs: [
    {
      name: 'orc',
      description: 'ORC',
      keywords: ['ORC', 'ORCFILE'],
      serde: 'OrcSerde',
      inputFormat: 'OrcInputFormat',
      mergeOptions: (_, declared) => ({ declared }),
    },
  ],
  load: () => import('./index.ts'),
};
