import { invalid, quoteText } from '../../../base/index.ts';
import type { Copy } from '../../sql/parser/statement.ts';
import { csvEncoding } from './csv-encoding.ts';
import { type Encoding, JSON_LINES, PARQUET } from './encodings.ts';

type FormatName = 'parquet' | 'csv' | 'json';

const FORMATS: ReadonlyArray<readonly [RegExp, FormatName]> = [
  [/^(parquet|parq|pq)$/, 'parquet'],
  [/^(csv|tsv|txt)$/, 'csv'],
  [/^(json|jsonl|ndjson)$/, 'json'],
];
const OWN_OPTIONS = ['FORMAT', 'PARTITION_BY', 'OVERWRITE', 'PURGE', 'APPEND', 'PER_THREAD_OUTPUT'];
const WORKBOOK_OPTIONS = ['FORMAT', 'SHEET', 'OVERWRITE', 'APPEND', 'HEADER'];
/** All that reaches the kernel. Its other options name files, or change what a path means. */
const KERNEL_OPTIONS: Readonly<Record<FormatName, readonly string[]>> = {
  parquet: ['COMPRESSION', 'COMPRESSION_LEVEL', 'ROW_GROUP_SIZE', 'FILE_SIZE_BYTES'],
  csv: [
    'COMPRESSION',
    'HEADER',
    'DELIMITER',
    'QUOTE',
    'ESCAPE',
    'NULLSTR',
    'DATEFORMAT',
    'TIMESTAMPFORMAT',
    'FILE_SIZE_BYTES',
  ],
  json: ['COMPRESSION', 'ARRAY', 'DATEFORMAT', 'TIMESTAMPFORMAT', 'FILE_SIZE_BYTES'],
};
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ['DELIM', 'DELIMITER'],
  ['SEP', 'DELIMITER'],
  ['NULL', 'NULLSTR'],
  ['CODEC', 'COMPRESSION'],
]);
const COMPRESSED: ReadonlyMap<string, string> = new Map([
  ['gzip', 'gz'],
  ['zstd', 'zst'],
]);

export interface CopyOptions {
  readonly encoding: Encoding;
  readonly format: FormatName;
  readonly mode: 'create' | 'overwrite' | 'append';
  readonly partitionBy: readonly string[];
  readonly isFolder: boolean;
  /** Replaced files do not go to the trash. */
  readonly purges: boolean;
}

const formatNamed = (name: string): FormatName | undefined => FORMATS.find(([pattern]) => pattern.test(name))?.[1];

/** For a workbook, which is always one file. */
export interface WorkbookOptions extends Pick<CopyOptions, 'mode'> {
  readonly format: 'xlsx';
  readonly sheet: string | undefined;
}

/** `existing` is what is at the target now. */
export function readCopyOptions(
  { target, options: typed }: Copy,
  existing: 'file' | 'directory' | undefined,
): CopyOptions | WorkbookOptions {
  const options = new Map([...typed].map(([name, values]) => [SYNONYMS.get(name) ?? name, values]));
  const one = (name: string): string | undefined => {
    const values = options.get(name);
    return values && (values.length > 1 ? invalid(`The option ${name} takes one value`) : (values[0] ?? 'true'));
  };
  const flag = (name: string): boolean => {
    const value = one(name) ?? 'false';
    return (
      /^(true|1|on)$/i.test(value) ||
      (!/^(false|0|off)$/i.test(value) && invalid(`The option ${name} is true or false`))
    );
  };
  const [, extension, packing] = /[^/]\.([a-z][a-z\d]*?)(?:\.(gz|zst))?$/.exec(target.toLowerCase()) ?? [];
  const partitionBy = options.get('PARTITION_BY') ?? [];
  const isMany =
    partitionBy.length > 0 || flag('PER_THREAD_OUTPUT') || flag('APPEND') || options.has('FILE_SIZE_BYTES');
  const isFolder = isMany || target.endsWith('/') || (existing ? existing === 'directory' : extension === undefined);
  const named = one('FORMAT')?.toLowerCase();
  if (flag('OVERWRITE') && flag('APPEND')) invalid('Choose either OVERWRITE or APPEND');
  const mode = flag('OVERWRITE') ? 'overwrite' : flag('APPEND') ? 'append' : 'create';
  const checkNames = (format: string, known: readonly string[]): void => {
    const unknown = [...options.keys()].find((name) => !known.includes(name));
    if (unknown) invalid(`COPY to ${format} has no option ${unknown}. It has ${known.join(', ')}`);
  };
  if ((named ?? extension) === 'xlsx') {
    checkNames('xlsx', WORKBOOK_OPTIONS);
    if (packing || existing === 'directory' || target.endsWith('/'))
      invalid('A workbook is one file, not a folder or a packed file');
    if (options.has('HEADER') && !flag('HEADER')) invalid('A sheet always has a header');
    if (options.get('SHEET')?.length === 0) invalid("SHEET needs a name, as in SHEET 'Totals'");
    return { format: 'xlsx', mode, sheet: one('SHEET') };
  }
  const format =
    named === undefined ? (formatNamed(extension ?? '') ?? (isFolder ? 'parquet' : undefined)) : formatNamed(named);
  if (!format)
    invalid(
      `COPY writes Parquet, CSV, JSON and xlsx. End the name so, or add (FORMAT parquet), (FORMAT csv) and so on`,
    );
  if (options.has('PARTITION_BY') && partitionBy.length === 0)
    invalid('PARTITION_BY needs columns, as in PARTITION_BY (year, month)');
  checkNames(format, [...OWN_OPTIONS, ...KERNEL_OPTIONS[format]]);
  if (one('QUOTE') === '') invalid('QUOTE cannot be empty: values that hold the delimiter would run together');

  if (!options.has('DELIMITER') && format === 'csv' && (named ?? extension) === 'tsv') options.set('DELIMITER', ['\t']);
  const implied = [...COMPRESSED].find(([, ending]) => ending === packing)?.[0];
  if (implied && format !== 'parquet' && !options.has('COMPRESSION')) options.set('COMPRESSION', [implied]);
  const ending = format === 'parquet' ? undefined : COMPRESSED.get(one('COMPRESSION')?.toLowerCase() ?? '');
  const passed = KERNEL_OPTIONS[format].flatMap((name) => {
    const value = one(name);
    if (value?.includes('\0')) invalid(`The option ${name} cannot hold a NUL character`);
    return value === undefined
      ? []
      : [`${name} ${name.includes('_') && /^\d+$/.test(value) ? value : quoteText(value)}`];
  });
  const base = format === 'csv' ? csvEncoding(one) : format === 'json' ? JSON_LINES : PARQUET;
  const encoding = {
    ...base,
    options: [...base.options, ...passed],
    extension: ending ? `${base.extension}.${ending}` : base.extension,
  };
  return {
    encoding,
    format,
    partitionBy,
    isFolder,
    purges: flag('PURGE'),
    mode,
  };
}
