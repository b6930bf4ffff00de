import type { TextSyntax } from '../delimited/syntax.ts';
import type { FormatDescriptor, StoredAs } from '../registry.ts';

/** Each record's value is a row of delimited text, and its key is ignored. */
export type SequenceSyntax = Omit<TextSyntax, 'name'> & { readonly name: 'sequence' };

const stored: StoredAs<SequenceSyntax> = {
  name: 'sequence',
  description: 'SequenceFile',
  keywords: ['SEQUENCEFILE'],
  inputFormat: 'SequenceFileInputFormat',
  isText: true,
  mergeOptions: (syntax, columns) => ({ syntax: { ...syntax, name: 'text' }, columns }),
};

export const sequence: FormatDescriptor = {
  name: 'sequence',
  extensions: ['seq'],
  magic: { description: 'a SequenceFile', signatures: ['SEQ'], isAmbiguous: true },
  storedAs: [stored],
  load: () => import('./index.ts'),
};
