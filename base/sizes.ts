import { totalmem } from 'node:os';
import { invalid } from './errors.ts';

/** Reads a size as the kernel does: `KB`, `MB`, `GB` and `TB` are powers of 1000, `KiB` and so on of 1024. */
export function parseSize(text: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?)\s*([kmgt])(i)?b?$/i.exec(text.trim()) ?? [];
  const bytes = Math.floor(Number(amount) * (binary ? 1024 : 1000) ** ('kmgt'.indexOf(prefix.toLowerCase()) + 1));
  if (!(bytes > 0)) invalid(`'${text}' is not a size such as 512MB or 4GB`);
  return bytes;
}

/** The machine's memory, or its container's limit if that is less. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}
