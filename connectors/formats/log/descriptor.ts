import type { FormatDescriptor, StoredAs } from '../registry.ts';
import type { RegexSyntax } from './regex-table.ts';

export const lines: FormatDescriptor = {
  name: 'lines',
  functions: ['read_lines'],
  // Also as logs are rotated: `app.log.2`, `app.log.2024-03-05` and `access_log-20240305`.
  text: { readsAnyText: true, fileName: /(\.|(access|error|request)_)log([-._][\d][-._\d]*)?$/ },
  load: () => import('./lines.ts'),
};

export const log: FormatDescriptor = {
  name: 'log',
  functions: ['read_log'],
  text: { readsAnyText: true },
  load: () => import('./index.ts'),
};

const regexSerde: StoredAs<RegexSyntax> = {
  name: 'regex',
  description: 'lines of a pattern',
  serde: 'RegexSerDe',
  isText: true,
  mergeOptions: (syntax, columns) => ({ syntax, columns }),
  checkColumns: async (syntax, { length }) => (await import('./regex-table.ts')).checkRegexColumns(syntax, length),
};

/** Only declared tables have this format. */
export const regex: FormatDescriptor = {
  name: 'regex',
  storedAs: [regexSerde],
  load: () => import('./regex-table.ts'),
};
