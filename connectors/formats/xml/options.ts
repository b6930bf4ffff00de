import type { FormatOptions } from '../format.ts';
import { TYPING_OPTION_NAMES, type TypingOptions, typingOptions } from '../spellings/typing.ts';
import { type TextOptions, textOption, textOptions } from '../text/options.ts';
import { parseRowPath, type RowPath } from './row-path.ts';

export const OPTION_NAMES: readonly string[] = ['row', 'encoding', 'compression', ...TYPING_OPTION_NAMES];

export interface XmlOptions extends TextOptions {
  readonly row: RowPath | undefined;
  readonly typing: TypingOptions;
}

export function xmlOptions(options: FormatOptions): XmlOptions {
  const row = textOption(options, 'row');
  return { ...textOptions(options), row: row === undefined ? row : parseRowPath(row), typing: typingOptions(options) };
}
