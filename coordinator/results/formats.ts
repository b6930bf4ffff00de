import type { Exporter, ExportTarget } from './exporter.ts';

export interface ResultFormat {
  readonly extensions: readonly string[];
  /** Whether the kernel prints the values, or gives them as Arrow types. */
  readonly values: 'text' | 'arrow';
  readonly mediaType?: string;
  /** A second result would spoil the file. */
  readonly holdsOneResult?: true;
  readonly isBinary?: true;
  open(target: ExportTarget): Promise<Exporter>;
}

const forSpreadsheets = (usualDelimiter: string): Omit<ResultFormat, 'extensions'> => ({
  values: 'text',
  holdsOneResult: true,
  async open({ write, tell, delimiter = usualDelimiter, lineEnd = '\n' }) {
    const { delimitedExporter } = await import('./delimited.ts');
    return delimitedExporter(write, { delimiter, lineEnd, nullText: '', isForPeople: true }, true, tell);
  },
});

const BINARY = { values: 'arrow', holdsOneResult: true, isBinary: true } as const;

/** The formats in which a client can get a result. Each format's code loads when it is first used. */
export const RESULT_FORMATS = {
  csv: { ...forSpreadsheets(','), extensions: ['csv'], mediaType: 'text/csv' },
  tsv: { ...forSpreadsheets('\t'), extensions: ['tsv'] },
  json: {
    extensions: ['json'],
    values: 'arrow',
    holdsOneResult: true,
    open: async ({ write }) => (await import('./json.ts')).jsonArrayExporter(write),
  },
  jsonl: {
    extensions: ['jsonl', 'ndjson'],
    values: 'arrow',
    open: async ({ write }) => (await import('./json.ts')).jsonLinesExporter(write),
  },
  parquet: {
    ...BINARY,
    extensions: ['parquet', 'parq'],
    mediaType: 'application/vnd.apache.parquet',
    open: async ({ write, signal }) => new (await import('./parquet.ts')).ParquetExporter(write, signal),
  },
  arrow: {
    ...BINARY,
    extensions: ['arrow', 'feather', 'ipc'],
    mediaType: 'application/vnd.apache.arrow.file',
    open: async ({ write }) => (await import('./arrow.ts')).arrowExporter(write, 'file'),
  },
  arrows: {
    ...BINARY,
    extensions: ['arrows'],
    mediaType: 'application/vnd.apache.arrow.stream',
    open: async ({ write }) => (await import('./arrow.ts')).arrowExporter(write, 'stream'),
  },
  xlsx: {
    extensions: ['xlsx'],
    values: 'text',
    isBinary: true,
    mediaType: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
    open: async ({ write }) => new (await import('./workbook.ts')).WorkbookExporter(write),
  },
} satisfies Record<string, ResultFormat>;
