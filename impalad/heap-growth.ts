import { setFlagsFromString } from 'node:v8';

/**
 * For a process that is all ours. V8 counts Arrow batches towards the growth of its heap, and with a heap of 15 MB would
 * collect all of it for every few batches that pass.
 */
export function collectGarbageLessOften(): void {
  setFlagsFromString('--heap-growing-percent=400');
}
