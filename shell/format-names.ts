import type { ShellOptions } from './options.ts';

interface FormatTraits {
  readonly extensions: readonly string[];
  /** Whether the kernel prints the values, or gives them as Arrow types. */
  readonly values: 'text' | 'arrow';
  /** A second result would spoil the file. */
  readonly holdsOneResult?: true;
  readonly isBinary?: true;
}

const TRAITS = {
  table: { extensions: [], values: 'text' },
  vertical: { extensions: [], values: 'text' },
  delimited: { extensions: [], values: 'text' },
  csv: { extensions: ['csv'], values: 'text', holdsOneResult: true },
  tsv: { extensions: ['tsv'], values: 'text', holdsOneResult: true },
  json: { extensions: ['json'], values: 'arrow', holdsOneResult: true },
  jsonl: { extensions: ['jsonl', 'ndjson'], values: 'arrow' },
  markdown: { extensions: ['md', 'markdown'], values: 'text' },
  parquet: { extensions: ['parquet', 'parq'], values: 'arrow', holdsOneResult: true, isBinary: true },
  arrow: { extensions: ['arrow', 'feather', 'ipc'], values: 'arrow', holdsOneResult: true, isBinary: true },
  arrows: { extensions: ['arrows'], values: 'arrow', holdsOneResult: true, isBinary: true },
  xlsx: { extensions: ['xlsx'], values: 'text', isBinary: true },
} as const;

export type FormatName = keyof typeof TRAITS;

export const FORMATS: Readonly<Record<FormatName, FormatTraits>> = TRAITS;
export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];

/** A table of text under one of these names would pass for what it is not. */
const UNWRITTEN_EXTENSION = /\.(xls|xlsb|xlsm|ods|orc|avro|zst|bz2|xz|zip|lz4|snappy)$/i;

export const isGzipName = (file: string): boolean => /\.gz$/i.test(file);

export function findFormat(nameOrExtension: string): FormatName | undefined {
  const wanted = nameOrExtension.toLowerCase();
  return FORMAT_NAMES.find((name) => name === wanted || FORMATS[name].extensions.includes(wanted));
}

export function formatOfFile(file: string): FormatName | undefined {
  const unwritten = UNWRITTEN_EXTENSION.exec(file)?.[0];
  if (unwritten) throw new Error(`Results are not written as ${unwritten}. Use .csv, .csv.gz, .parquet or .xlsx`);
  const extension = /\.(\w+?)(?:\.gz)?$/i.exec(file)?.[1] ?? '';
  return FORMAT_NAMES.find((name) => FORMATS[name].extensions.includes(extension.toLowerCase()));
}

/** `--format`, then the file's extension, then `-B` and `-E`. As in impala-shell, `-B` sets the form of a CSV file. */
export function chosenFormat({ format, output_file, delimited, vertical }: ShellOptions): FormatName {
  const ofFile = format ?? (output_file === undefined ? undefined : formatOfFile(output_file));
  if (ofFile && (format || !delimited || !['csv', 'tsv'].includes(ofFile))) return ofFile;
  return delimited ? 'delimited' : vertical ? 'vertical' : 'table';
}
