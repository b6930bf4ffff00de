import { formatOfFile } from '../format-names.ts';
import { mayReadLastResult } from '../script/statements.ts';
import { readText, withHomeFolder } from '../text-file.ts';
import type { Builtin } from './index.ts';

const QUOTED_OR_BARE_PATH = /^(?:'((?:[^']|'')+)'|"([^"]+)"|([^\s'"]+))(?:\s+|$)(.*)$/s;

/** A command's first argument, and what follows it. */
export function splitPath(argument: string): { readonly path: string; readonly rest: string } | undefined {
  const [, single, double, bare, rest = ''] = QUOTED_OR_BARE_PATH.exec(argument) ?? [];
  const path = single?.replaceAll("''", "'") ?? double ?? bare;
  return path === undefined ? undefined : { path: withHomeFolder(path), rest };
}

export const source: Builtin = async (argument, { shell, runScript }) => {
  const { path, rest } = splitPath(argument) ?? {};
  if (!path || path === '-' || rest) throw new Error("The form is: source 'file'");
  const text = await readText(path, 'script');
  shell.keepsResults ||= mayReadLastResult(text, shell.session.settings.dialect);
  await runScript({ text, file: path });
};

export const exportResult: Builtin = async (argument, { shell, runSql }) => {
  const { path, rest } = splitPath(argument.replace(/^to\s+/i, '')) ?? {};
  if (!path) throw new Error("The form is: export 'file' [query]");
  if (!formatOfFile(path)) {
    throw new Error("The file's name must end in .csv, .tsv, .json, .jsonl, .md, .parquet, .arrow or .xlsx");
  }
  await runSql(rest || shell.lastListing || 'SELECT * FROM _', { output_file: path });
};
