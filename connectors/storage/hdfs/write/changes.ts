import { asWriteFailure } from '../../failures.ts';
import { callNameNode } from '../namenodes.ts';
import type { Target } from '../target.ts';
import { getText, type Parameters } from '../webhdfs.ts';
import { creationMode } from './umask.ts';

/** An operation whose reply says nothing that an error would not. */
export async function change(target: Target, parameters: Parameters): Promise<void> {
  await callNameNode(target, parameters, getText).catch(asWriteFailure);
}

/** Makes a folder, and the missing folders above. */
export async function makeFolder(target: Target): Promise<void> {
  await change(target, { op: 'MKDIRS', ...(await creationMode('directory')) });
}

/** With an option, a refusal is an error, and a folder at the destination does not swallow the source. */
export function rename(source: Target, destination: string, option: 'NONE' | 'OVERWRITE' | 'TO_TRASH'): Promise<void> {
  return change(source, { op: 'RENAME', destination, renameoptions: option });
}

/** Removes a file or a whole folder, if it is there. */
export function deleteTree(target: Target): Promise<void> {
  return change(target, { op: 'DELETE', recursive: 'true' });
}
