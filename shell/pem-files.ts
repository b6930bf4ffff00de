import { readText } from './text-file.ts';

export async function readPem(path: string | undefined, role: string): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const text = await readText(path, role);
  if (!text.includes('-----BEGIN ')) throw new Error(`Cannot use the ${role} ${path}: it is not a PEM file`);
  return text;
}
