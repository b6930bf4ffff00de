import type { FormatOptions } from '../format.ts';
import { countOption, flagOption } from '../text/options.ts';
import type { FinderOptions } from './grid.ts';

export const FINDER_OPTION_NAMES: readonly string[] = ['header', 'skip', 'footer', 'skip_totals'];

export function finderOptions(options: FormatOptions): FinderOptions {
  return {
    header: flagOption(options, 'header'),
    skip: countOption(options, 'skip'),
    footer: countOption(options, 'footer'),
    skipTotals: flagOption(options, 'skip_totals'),
  };
}
