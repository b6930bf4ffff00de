import type { FormatOptions } from '../format.ts';
import { TYPING_OPTION_NAMES, type TypingOptions, typingOptions } from '../spellings/options.ts';
import { badOption, type TextOptions, textOption, textOptions } from '../text/options.ts';
import type { XmlName } from './names.ts';
import { NAME } from './syntax.ts';

/** Names of elements, each within the one before it. */
export interface RowPath {
  readonly steps: readonly string[];
  /** The first is the root element. */
  readonly isAbsolute: boolean;
}

const PATH = new RegExp(`^/{0,2}${NAME}(?:/${NAME})*$`, 'u');

function parseRowPath(text: string): RowPath {
  if (!PATH.test(text)) throw badOption('row', "an element's name, or a path such as 'channel/item' or '/list/item'");
  return { steps: text.split('/').filter(Boolean), isAbsolute: /^\/[^/]/.test(text) };
}

/** Whether the last of these open elements is a row. A step without a prefix matches in any namespace. */
export function isRow({ steps, isAbsolute }: RowPath, open: readonly XmlName[]): boolean {
  const first = open.length - steps.length;
  if (first < 0 || (isAbsolute && first > 0)) return false;
  return steps.every((step, index) => step === open[first + index]?.local || step === open[first + index]?.written);
}

export const OPTION_NAMES: readonly string[] = ['row', 'encoding', 'compression', ...TYPING_OPTION_NAMES];

export interface XmlOptions extends TextOptions {
  readonly row: RowPath | undefined;
  readonly typing: TypingOptions;
}

export function xmlOptions(options: FormatOptions): XmlOptions {
  const row = textOption(options, 'row');
  return { ...textOptions(options), row: row === undefined ? row : parseRowPath(row), typing: typingOptions(options) };
}
