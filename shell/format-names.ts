import { RESULT_FORMATS, type ResultFormat } from '../coordinator/results/formats.ts';

const { csv, tsv, json, jsonl, ...binary } = RESULT_FORMATS;
const PRINTED = { extensions: [], values: 'text' } as const;

/** The formats without `open` are the shell's own. */
const TRAITS = {
  ...{ table: PRINTED, vertical: PRINTED, delimited: PRINTED, csv, tsv, json, jsonl },
  markdown: { ...PRINTED, extensions: ['md', 'markdown'] },
  ...binary,
};

export type FormatName = keyof typeof TRAITS;

export const FORMATS: Readonly<Record<FormatName, Omit<ResultFormat, 'open'> & Partial<ResultFormat>>> = TRAITS;
export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];

/** A table of text under one of these extensions would pass for what it is not. */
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
