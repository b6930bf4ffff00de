import { invalid, quoteText } from '../../../base/index.ts';
import { FORMATS, findFormat, type PathWriteRequest, type WriteMode } from '../../../connectors/index.ts';
import type { Copy } from '../../sql/parser/statement.ts';

const OWN_OPTIONS = ['FORMAT', 'PARTITION_BY', 'OVERWRITE', 'PURGE', 'APPEND', 'PER_THREAD_OUTPUT'];
const WORKBOOK_OPTIONS = ['FORMAT', 'SHEET', 'OVERWRITE', 'APPEND', 'HEADER'];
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

/** For a workbook, which is always one file. */
export interface WorkbookOptions {
  readonly mode: WriteMode;
  readonly sheet: string | undefined;
}

/** `existing` is what is at the target now. */
export async function readCopyOptions(
  { target, options: typed }: Copy,
  existing: 'file' | 'directory' | undefined,
): Promise<Omit<PathWriteRequest, 'layout'> | WorkbookOptions> {
  const options = new Map([...typed].map(([name, values]) => [SYNONYMS.get(name) ?? name, values]));
  const one = (name: string): string | undefined => {
    const values = options.get(name);
    return values && (values.length > 1 ? invalid(`The option ${name} takes one value`) : (values[0] ?? 'true'));
  };
  const flag = (name: string): boolean => {
    const value = one(name) ?? 'false';
    if (!/^(true|1|on|false|0|off)$/i.test(value)) invalid(`The option ${name} is true or false`);
    return /^(true|1|on)$/i.test(value);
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
    return { mode, sheet: one('SHEET') };
  }
  const asked = named ?? extension ?? '';
  const format =
    FORMATS.find(({ copy }) => copy?.names.includes(asked)) ??
    (isFolder && named === undefined ? findFormat('parquet') : undefined);
  const advice = 'End the name so, or add (FORMAT parquet), (FORMAT csv) and so on';
  if (!format?.copy) invalid(`COPY writes Parquet, CSV, JSON and xlsx. ${advice}`);
  if (options.has('PARTITION_BY') && partitionBy.length === 0)
    invalid('PARTITION_BY needs columns, as in PARTITION_BY (year, month)');
  const { copyWriter } = await format.copy.load();
  checkNames(format.name, [...OWN_OPTIONS, ...copyWriter.optionNames]);

  // Only text is packed whole.
  const implied = format.text && [...COMPRESSED].find(([, ending]) => ending === packing)?.[0];
  for (const [name, value] of Object.entries({ ...copyWriter.defaults?.[asked], COMPRESSION: implied })) {
    if (value && !options.has(name)) options.set(name, [value]);
  }
  const ending = format.text && COMPRESSED.get(one('COMPRESSION')?.toLowerCase() ?? '');
  const passed = copyWriter.optionNames.flatMap((name) => {
    const value = one(name);
    if (value?.includes('\0')) invalid(`The option ${name} cannot hold a NUL character`);
    return value === undefined ? [] : [[name, name.includes('_') && /^\d+$/.test(value) ? value : quoteText(value)]];
  });
  const base = copyWriter.encodingFor(one);
  const encoding = {
    ...base,
    options: { ...base.options, ...Object.fromEntries(passed) },
    extension: ending ? `${base.extension}.${ending}` : base.extension,
  };
  return { encoding, format: format.name, partitionBy, isFolder, purges: flag('PURGE'), mode };
}
