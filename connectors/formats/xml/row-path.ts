import { badOption } from '../text/options.ts';
import type { XmlName } from './names.ts';
import { NAME } from './syntax.ts';

/** Names of elements, each within the one before it. */
export interface RowPath {
  readonly steps: readonly string[];
  /** The first is the root element. */
  readonly isAbsolute: boolean;
}

const PATH = new RegExp(`^/{0,2}${NAME}(?:/${NAME})*$`, 'u');

export function parseRowPath(text: string): RowPath {
  if (!PATH.test(text)) throw badOption('row', "an element's name, or a path such as 'channel/item' or '/list/item'");
  return { steps: text.split('/').filter(Boolean), isAbsolute: /^\/[^/]/.test(text) };
}

/** Whether the last of these open elements is a row. A step without a prefix matches in any namespace. */
export function isRow({ steps, isAbsolute }: RowPath, open: readonly XmlName[]): boolean {
  const first = open.length - steps.length;
  if (first < 0 || (isAbsolute && first > 0)) return false;
  return steps.every((step, index) => step === open[first + index]?.local || step === open[first + index]?.written);
}
