import type { Column } from '../../../base/index.ts';
import type { FormatOptions } from '../format.ts';
import { SPELLING_OPTION_NAMES, type SpellingOptions, spellingOptions, TYPES_OPTION } from '../spellings/options.ts';
import { fieldsOption } from '../text/declared-type.ts';
import { choiceOption, countOption, TEXT_OPTION_NAMES, type TextOptions, textOptions } from '../text/options.ts';

export interface JsonOptions extends TextOptions, SpellingOptions {
  /** Whether the items of an outer array are the records. */
  readonly unwrapsArrays: boolean | undefined;
  /** Whether the keys of records are the columns. Otherwise there is one column. */
  readonly records: boolean | undefined;
  /** All of the columns. */
  readonly columns: readonly Column[] | undefined;
  readonly types: readonly Column[];
  /** Values deeper than this stay JSON. */
  readonly maxDepth: number;
  /** Objects with more distinct keys than this are maps. */
  readonly maxKeys: { readonly record: number; readonly nested: number };
}

export const OPTION_NAMES: readonly string[] = [
  ...[...TEXT_OPTION_NAMES, ...SPELLING_OPTION_NAMES],
  ...['format', 'records', 'maximum_depth', 'map_inference_threshold', 'maximum_object_size'],
];

// Arrow allows 64 levels, and a map takes two.
const MAX_TYPED_DEPTH = 24;
const MAX_COLUMNS = 2000;
const MAX_STRUCT_FIELDS = 200;
const MOST_KEYS = 20_000;

export function jsonOptions(options: FormatOptions): JsonOptions {
  const format =
    choiceOption(options, 'format', ['auto', 'array', 'newline_delimited', 'nd', 'unstructured']) ?? 'auto';
  const records = choiceOption(options, 'records', ['auto', 'true', 'false']) ?? 'auto';
  const limit = (name: string, most: number): number | undefined => {
    const count = countOption(options, name, -1);
    return count === undefined ? undefined : count < 0 ? most : Math.min(count, most);
  };
  const nested = limit('map_inference_threshold', MOST_KEYS) ?? MAX_STRUCT_FIELDS;
  return {
    ...textOptions(options),
    ...spellingOptions(options),
    unwrapsArrays: format === 'auto' ? undefined : format === 'array',
    records: records === 'auto' ? undefined : records === 'true',
    columns: fieldsOption(options, 'columns'),
    types: fieldsOption(options, ...TYPES_OPTION) ?? [],
    maxDepth: limit('maximum_depth', MAX_TYPED_DEPTH) ?? MAX_TYPED_DEPTH,
    maxKeys: { record: Math.max(nested, MAX_COLUMNS), nested },
  };
}
