import type { ColumnarLayout } from '../columnar/merge.ts';
import { guessDistinct, isClusteredBy, positionOf } from '../columnar/variety.ts';
import type { Format } from '../format.ts';
import { inspect } from './inspect.ts';
import { merge } from './merge.ts';
import { open } from './open.ts';
import type { ParquetProfile } from './profile.ts';
import { type ParquetPiece, split } from './split.ts';

export const format: Format<ParquetProfile, ColumnarLayout, ParquetPiece> = {
  optionNames: ['binary_as_string', 'int96_as', 'wide_decimals_as_double'],
  inspectsWholeFile: false,
  hasStatistics: true,
  isQuickToRepeat: true,
  givesPositions: true,
  inspect,
  merge,
  split,
  fieldIds: ({ schema }) => schema.fieldIds,
  isClusteredBy,
  guessDistinct,
  positionOf,
  open,
};
