import { isOf, mapScalars, parseType, printType } from '../../../base/index.ts';
import type { FormatDescriptor } from '../registry.ts';

/** The reader checks booleans and most numbers itself. Any other value comes as text, and is converted as text is. */
function readAs(type: string, isKey: boolean): string {
  return !isKey && (type === 'DOUBLE' || isOf(type, 'boolean', 'integer', 'decimal', 'json')) ? type : 'VARCHAR';
}

export const json: FormatDescriptor = {
  name: 'json',
  functions: ['read_json', 'read_json_auto', 'read_ndjson', 'read_ndjson_auto'],
  extensions: ['json', 'jsonl', 'ndjson'],
  text: { start: /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]/ },
  storedAs: [
    {
      name: 'json',
      keywords: ['JSONFILE', 'JSON'],
      serde: 'JsonSerDe',
      isText: true,
      mergeOptions: (_, columns) => ({
        columns: columns.map(({ name, type }) => ({ name, type: printType(mapScalars(parseType(type), readAs)) })),
        records: 'true',
      }),
      encodingFor: async (_, columns, table) => (await import('./encoding.ts')).tableEncoding(columns, table),
    },
  ],
  copy: { names: ['json', 'jsonl', 'ndjson'], load: () => import('./encoding.ts') },
  load: () => import('./index.ts'),
};
