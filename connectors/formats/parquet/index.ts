import type { Format } from '../format.ts';
import { inspect } from './inspect.ts';
import { merge, type ParquetLayout } from './merge.ts';
import { open } from './open.ts';
import type { ParquetProfile } from './profile.ts';
import { type ParquetPiece, split } from './split.ts';
import { guessDistinct, isClusteredBy, positionOf } from './variety.ts';

export const format: Format<ParquetProfile, ParquetLayout, ParquetPiece> = {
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
