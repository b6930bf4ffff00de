import type { FormatDescriptor } from '../registry.ts';

export const arrow: FormatDescriptor = {
  name: 'arrow',
  functions: ['read_arrow'],
  extensions: ['arrow', 'arrows', 'feather', 'ipc'],
  magic: { description: 'an Arrow file', signatures: ['ARROW1', /^ffffffff.[08]....00..000000/], isAmbiguous: true },
  load: () => import('./index.ts'),
};
