import { formatOfFile } from '../format-names.ts';
import { mayReadLastResult, splitPath } from '../script.ts';
import type { Builtin } from '../shell.ts';
import { readText } from '../text-file.ts';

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
