import { asWriteFailure } from '../../failures.ts';
import { callNameNode } from '../namenodes.ts';
import type { Target } from '../target.ts';
import { getText, type Parameters } from '../webhdfs.ts';
import { creationMode } from './umask.ts';

/** An operation whose reply says nothing that an error would not. */
export async function change(target: Target, parameters: Parameters, signal: AbortSignal): Promise<void> {
  await callNameNode(target, parameters, signal, (url) => getText(url, signal)).catch(asWriteFailure);
}

/** Also makes the missing folders above it. */
export async function makeFolder(target: Target, signal: AbortSignal): Promise<void> {
  await change(target, { op: 'MKDIRS', ...(await creationMode('directory')) }, signal);
}

/** With an option, a refusal is an error, and a folder at the destination does not swallow the source. */
export function rename(
  source: Target,
  destination: string,
  option: 'NONE' | 'OVERWRITE' | 'TO_TRASH',
  signal: AbortSignal,
): Promise<void> {
  return change(source, { op: 'RENAME', destination, renameoptions: option }, signal);
}

/** Removes a file or a whole folder, if it is there. */
export function deleteTree(target: Target, signal: AbortSignal): Promise<void> {
  return change(target, { op: 'DELETE', recursive: 'true' }, signal);
}
