import type { FormatOptions } from '../format.ts';
import { badOption, choiceOption } from '../text/options.ts';

export const MARK_OPTION_NAMES: readonly string[] = ['decimal_separator', 'thousands'];

export function decimalMarkOption(options: FormatOptions): '.' | ',' | undefined {
  const mark = choiceOption(options, 'decimal_separator', ['.', ',']) as '.' | ',' | undefined;
  const thousands = choiceOption(options, 'thousands', [',', '.', ' ', "'", '']);
  if (mark !== undefined && mark === thousands) throw badOption('thousands', 'different from decimal_separator');
  return mark ?? (thousands === ',' ? '.' : thousands === '.' ? ',' : undefined);
}
