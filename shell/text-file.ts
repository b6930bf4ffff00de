import { createReadStream } from 'node:fs';
import { homedir } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { causeOf } from './messages.ts';

/** Reads a file that a person wrote, or standard input for `-`. `role` says what it is, for messages. */
export async function readText(path: string, role: string): Promise<string> {
  try {
    const bytes = await buffer(path === '-' ? process.stdin : createReadStream(path));
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replaceAll('\r\n', '\n');
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8' : causeOf(error);
    throw new Error(`Cannot read the ${role} ${path === '-' ? 'on standard input' : path}: ${cause}`);
  }
}

/** A path typed at the prompt has passed through no other shell. */
export function withHomeFolder(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

export async function readPem(path: string | undefined, role: string): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const text = await readText(path, role);
  if (!text.includes('-----BEGIN ')) throw new Error(`Cannot use the ${role} ${path}: it is not a PEM file`);
  return text;
}
