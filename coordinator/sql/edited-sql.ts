import { createRequire } from 'node:module';

export interface Edit<Replacement = string> {
  readonly start: number;
  readonly end: number;
  readonly replacement: Replacement;
}

/** The text between the edits, with their replacements in their places. Edits may not overlap. */
export function spliceEdits<Replacement>(
  sql: string,
  edits: readonly Edit<Replacement>[],
): Array<string | Replacement> {
  let position = 0;
  const pieces = edits
    .toSorted((a, b) => a.start - b.start)
    .flatMap(({ start, end, replacement }) => {
      const before = sql.slice(position, start);
      position = end;
      return [before, replacement];
    });
  return [...pieces, sql.slice(position)];
}

export function applyEdits(sql: string, edits: readonly Edit[]): string {
  return spliceEdits(sql, edits).join('');
}

/** Where a position of the edited text was before the edits. */
export function positionBeforeEdits(position: number, edits: readonly Edit[]): number {
  let shift = 0;
  for (const { start, end, replacement } of edits.toSorted((a, b) => a.start - b.start)) {
    if (position < start + shift) break;
    if (position < start + shift + replacement.length) return start;
    shift += replacement.length - (end - start);
  }
  return position - shift;
}

/** The kernel counts positions in UTF-8. */
export function positionOfByte(sql: string, byte: number): number {
  return Buffer.from(sql).toString('utf8', 0, byte).length;
}

const CONTEXT_CHARACTERS = 60;

/** In a terminal's cells. The library is slow to load. */
function widthOf(text: string): number {
  if (/^\p{ASCII}*$/u.test(text)) return text.length;
  return (createRequire(import.meta.url)('string-width') as typeof import('string-width')).default(text);
}

/** The line that holds a position, and a caret under it. */
export function pointAt(sql: string, position: number): string {
  const lines = sql.slice(0, position).split('\n');
  const before = (lines.at(-1) ?? '').replaceAll('\t', ' ');
  const after = sql.slice(position).split(/\r?\n/, 1)[0] ?? '';
  const lead = `LINE ${lines.length}: ${before.length > CONTEXT_CHARACTERS ? '...' : ''}${before.slice(-CONTEXT_CHARACTERS)}`;
  const tail = after.length > CONTEXT_CHARACTERS ? `${after.slice(0, CONTEXT_CHARACTERS)}...` : after;
  return `${lead}${tail}\n${' '.repeat(widthOf(lead))}^`;
}
