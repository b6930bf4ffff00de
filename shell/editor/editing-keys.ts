import type { TextBuffer } from './text-buffer.ts';

type Target = (buffer: TextBuffer) => number;

function byKey(entries: ReadonlyArray<readonly [keys: string, target: Target]>): ReadonlyMap<string, Target> {
  return new Map(entries.flatMap(([keys, target]) => keys.split(' ').map((key) => [key, target] as const)));
}

/** Where each key takes the cursor. */
export const MOVES = byKey([
  ['left ctrl-b', (buffer) => buffer.previous],
  ['right ctrl-f', (buffer) => buffer.next],
  ['home ctrl-a', (buffer) => buffer.lineStart],
  ['end ctrl-e', (buffer) => buffer.lineEnd],
  ['alt-b alt-left ctrl-left', (buffer) => buffer.wordStart],
  ['alt-f alt-right ctrl-right', (buffer) => buffer.wordEnd],
  ['alt-< ctrl-home', () => 0],
  ['alt-> ctrl-end', (buffer) => buffer.text.length],
]);

/** Up to where each key deletes. */
export const DELETIONS = byKey([
  ['backspace', (buffer) => buffer.previous],
  ['delete ctrl-d', (buffer) => buffer.next],
]);

/** Up to where each key cuts, for Ctrl-Y to put back. At the edge of a line, the line break goes. */
export const CUTS = byKey([
  ['ctrl-w', (buffer) => buffer.spacedWordStart],
  ['alt-backspace', (buffer) => buffer.wordStart],
  ['alt-d ctrl-delete', (buffer) => buffer.wordEnd],
  ['ctrl-u', (buffer) => Math.min(buffer.lineStart, buffer.previous)],
  ['ctrl-k', (buffer) => Math.max(buffer.lineEnd, buffer.next)],
]);
