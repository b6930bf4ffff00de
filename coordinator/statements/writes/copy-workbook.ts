import { open } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { invalid } from '../../../base/index.ts';
import {
  cannotWrite,
  type FileInfo,
  foldersIn,
  type PathTarget,
  type PlanContext,
  storageFor,
  writeWholeFile,
} from '../../../connectors/index.ts';
import { bindUserQuery } from '../../analyzer/bind-user-query.ts';
import type { QuerySpec } from '../../execution/attempt.ts';
import type { QueryProfile } from '../../query-profile.ts';
import { WorkbookExporter } from '../../results/workbook.ts';
import { sheetNamesIn, sheetPath, workbookParts } from '../../results/workbook-parts.ts';
import type { DdlContext } from '../context.ts';
import type { WorkbookOptions } from './copy-options.ts';

const MAX_PART_BYTES = 16 << 20;
/** What Excel takes. It keeps the name History for itself. */
const SHEET_NAME = /^(?!'|history$)[^\p{Cc}\ufffe\uffff[\]:*?/\\]+(?<!')$/iu;
const MAX_NAME_LENGTH = 31;

interface Sheet {
  readonly name: string;
  readonly xml: AsyncIterable<Uint8Array>;
}

/** The sheets of a workbook that is as we wrote it. In any other, styles and shared strings would have to be merged. */
async function sheetsOf(workbook: FileInfo, context: PlanContext): Promise<Sheet[]> {
  const storage = await storageFor(workbook.location);
  const files = [...(await foldersIn(workbook, context)).values()].flat().filter(({ kind }) => kind === 'file');
  const byPath = new Map(files.map((file) => [file.location.slice(workbook.location.length + 1), file]));
  const foreign = (): Error => {
    const problem = 'APPEND adds sheets only to a workbook that Springbok wrote and no other program has saved';
    return cannotWrite('UNSUPPORTED', workbook.location, `${problem}. Write to a new file`);
  };
  const read = (path: string, maxBytes = MAX_PART_BYTES): AsyncIterable<Uint8Array> => {
    const file = byPath.get(path);
    if (!file || file.size > maxBytes) throw foreign();
    return storage.read(file, { start: 0, end: file.size }, context);
  };
  const names = sheetNamesIn(await text(read('xl/workbook.xml')));
  const parts = workbookParts(names);
  if (parts.length + names.length !== byPath.size) throw foreign();
  for (const [path, xml] of parts) if ((await text(read(path))) !== xml) throw foreign();
  return names.map((name, index) => ({ name, xml: read(`xl/${sheetPath(index + 1)}`, Infinity) }));
}

function nameAmong(sheets: readonly Sheet[], wanted: string | undefined): string {
  const isTaken = (name: string): boolean => sheets.some((sheet) => sheet.name.toLowerCase() === name.toLowerCase());
  let number = sheets.length + 1;
  while (isTaken(`Sheet${number}`)) number++;
  const name = wanted ?? `Sheet${number}`;
  if (!SHEET_NAME.test(name) || name.length > MAX_NAME_LENGTH) {
    invalid(
      `A sheet's name has 1 to ${MAX_NAME_LENGTH} characters, none of [ ] : * ? / \\, no ' at either end, and is not History`,
    );
  }
  return isTaken(name) ? invalid(`The workbook already has a sheet named '${name}'. Choose another name`) : name;
}

/** Writes the sheets of `earlier`, if it is given, and then the query's rows into a scratch file. */
async function writeWorkbook(
  path: string,
  query: string,
  sheet: string | undefined,
  earlier: FileInfo | undefined,
  { executor, settings, queryEnvironment, context }: DdlContext,
): Promise<QueryProfile> {
  const sheets = earlier ? await sheetsOf(earlier, context) : [];
  const name = nameAmong(sheets, sheet);
  const handle = await open(path, 'wx');
  const bind: QuerySpec['bind'] = (own) => bindUserQuery(query, settings.dialect, queryEnvironment(own));
  try {
    const exporter = new WorkbookExporter((chunk) => handle.appendFile(chunk));
    for (const { name, xml } of sheets) await exporter.copySheet(name, xml);
    const profile = await executor.consume({ output: 'text', bind }, async (item) => {
      if ('batch' in item) await exporter.add(item.batch);
      else if (item.message.kind === 'columns') exporter.begin(item.message.columns, false, name);
    });
    await exporter.end();
    await exporter.finish();
    return profile;
  } finally {
    await handle.close();
  }
}

export function copyToWorkbook(
  query: string,
  { location, existing }: PathTarget,
  { mode, sheet }: WorkbookOptions,
  ddl: DdlContext,
): Promise<QueryProfile> {
  if (existing && mode === 'create') {
    const problem = 'it already exists. Add (OVERWRITE) to replace it, or (APPEND) to add a sheet';
    throw cannotWrite('INVALID_QUERY', location, problem);
  }
  return writeWholeFile(location, mode, ddl.context, (path, earlier) =>
    writeWorkbook(path, query, sheet, earlier, ddl),
  );
}
