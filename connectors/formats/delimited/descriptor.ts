import type { FormatDescriptor, StoredAs } from '../registry.ts';
import type { CsvSyntax, TextSyntax } from './syntax.ts';

const text: StoredAs<TextSyntax> = {
  name: 'text',
  description: 'text with several header lines',
  keywords: ['TEXTFILE'],
  serde: 'LazySimpleSerDe',
  inputFormat: 'TextInputFormat',
  isText: true,
  mergeOptions: (syntax, columns) => ({ syntax, columns }),
  encodingFor: async (syntax, columns) =>
    syntax.headerLines > 1 ? undefined : (await import('./encoding.ts')).hiveTextEncoding(syntax, columns),
};

const csv: StoredAs<CsvSyntax> = {
  name: 'csv',
  description: 'quoted CSV',
  serde: 'OpenCSVSerde',
  isText: true,
  mergeOptions: (syntax, columns) => ({ syntax, columns }),
};

/** Only declared tables have this format. */
export const delimited: FormatDescriptor = {
  name: 'delimited',
  storedAs: [text, csv],
  load: () => import('./index.ts'),
};
