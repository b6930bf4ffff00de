import type { FormatDescriptor } from '../registry.ts';

export const xml: FormatDescriptor = {
  name: 'xml',
  functions: ['read_xml'],
  extensions: ['xml'],
  text: { start: /^(\xef\xbb\xbf)?\s*<\?xml\s/ },
  load: () => import('./index.ts'),
};
