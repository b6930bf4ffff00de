import { type ExecFileOptions, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** A program and its arguments. */
export type Command = [program: string, ...args: string[]];

export class MissingToolError extends Error {
  constructor(tool: string, remedy: string) {
    super(`${tool} is missing. To get it: ${remedy}`);
  }
}

/** The path of a program on PATH or, failing that, in one of `otherFolders`. */
export function findTool(name: string, remedy: string, otherFolders: string[] = []): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...otherFolders];
  const path = folders.map((folder) => join(folder, name)).find((candidate) => existsSync(candidate));
  if (!path) throw new MissingToolError(name, remedy);
  return path;
}

/** Lets a contributor without Java run the other tests, but never lets CI pass by skipping. */
export async function unlessToolMissing<T>(subject: string, action: () => Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    const inCi = !['', '0', 'false'].includes(process.env.CI ?? '');
    if (inCi || !(error instanceof MissingToolError)) throw error;
    // Not `console`, whose output vitest may drop for a file in which every test is skipped.
    process.stderr.write(`Skipping what needs ${subject}: ${error.message}\n`);
    return undefined;
  }
}

/** Runs a program to its end and returns its output. `env` adds to this process's environment. */
export function run([program, ...args]: Command, options: ExecFileOptions = {}): Promise<string> {
  const env = { ...process.env, ...options.env };
  return new Promise((resolve, reject) => {
    execFile(program, args, { ...options, env, encoding: 'utf8', maxBuffer: 2 ** 26 }, (error, stdout) => {
      if (error) reject(new Error(`${error.message}\n${stdout.slice(-4000)}`));
      else resolve(stdout);
    }).stdin?.end();
  });
}
