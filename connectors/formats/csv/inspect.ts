import { hasCode } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { SkippedRow } from '../finder/skipped.ts';
import { skippedAtStart } from '../finder/table-start.ts';
import type { Evidence } from '../spellings/evidence.ts';
import { type Extent, scanFile } from '../text/scan-file.ts';
import { openTextFile, type TextFile } from '../text/text-file.ts';
import { CsvScanner, type Search } from './csv-scanner.ts';
import { type Dialect, QuotingError } from './dialect.ts';
import type { CsvOptions } from './options.ts';
import { type CsvStart, findCsvStart, refuseIn } from './table-start.ts';

export interface CsvProfile {
  readonly dialect: Dialect;
  readonly extent: Extent;
  readonly hasHeader: boolean;
  readonly hasPlainStart: boolean;
  readonly hasQuotedLineBreaks: boolean;
  /** The most fields with values, and the fewest fields, that a row may have. */
  readonly fields: { readonly most: number; readonly fewest: number };
  /** The lines that the table finder has left out, in their order. */
  readonly skipped: readonly SkippedRow[];
  /** In the order of the fields. */
  readonly columns: readonly { readonly name: string; readonly evidence: Evidence }[];
}

interface Scanned {
  readonly scanner: CsvScanner;
  readonly extent: Extent;
  readonly skipped: readonly SkippedRow[];
}

/** Most files take one scan. One with totals takes another for their sums, and one more if those change its rows. */
async function scanRows(file: TextFile, start: CsvStart, options: CsvOptions, search: Search): Promise<Scanned> {
  const [{ preamble }, { pieceBytes }] = [start, options];
  const scanner = new CsvScanner(file.location, start, options, search);
  const scan = { file, scanner, preamble, pieceBytes, splittable: true };
  const { body } = scanner;
  const extent = await scanFile(scan).catch((error: unknown) => {
    // A total need not have all the fields of a row.
    if (!body?.totals.needsSums || !hasCode(error, 'BAD_DATA')) throw error;
  });
  if (search.skipped) return { scanner, extent: extent as Extent, skipped: search.skipped };
  const outcome = extent && body?.finish(refuseIn(file.location));
  if (!extent || !outcome) return scanRows(file, start, options, { withSums: true });
  const { skipped, isRevised } = outcome;
  return isRevised ? scanRows(file, start, options, { withSums: false, skipped }) : { scanner, extent, skipped };
}

async function inspectWith(file: TextFile, options: CsvOptions): Promise<CsvProfile> {
  const start = await findCsvStart(file, options);
  const { dialect, names, namedFields, table } = start;
  const { scanner, extent, skipped } = await scanRows(file, start, options, { withSums: start.isShort });
  for (const [index, segment] of extent.segments.entries()) {
    const end = extent.segments[index + 1]?.line ?? Infinity;
    segment.tidy &&= !skipped.some(({ line }) => line >= segment.line && line < end);
  }
  const columns = scanner.columns.map(({ evidence }, index) => ({ name: names[index] as string, evidence }));
  const isUsed = (evidence: Evidence): boolean => Object.values(evidence.kinds).some(({ value }) => value !== '');
  const lastUsed = columns.findLastIndex(({ evidence }) => isUsed(evidence));
  return {
    dialect,
    extent,
    hasHeader: table.header !== undefined,
    hasPlainStart: start.isPlain,
    skipped: [...skippedAtStart(table), ...skipped],
    hasQuotedLineBreaks: scanner.hasQuotedLineBreaks,
    fields: { most: names.length, fewest: namedFields },
    columns: columns.slice(0, Math.max(namedFields, lastUsed + 1)),
  };
}

export async function inspectCsv(info: FileInfo, options: CsvOptions, context: ReadContext): Promise<CsvProfile> {
  const file = await openTextFile(info, options, context);
  try {
    return await inspectWith(file, options);
  } catch (error) {
    // The first quote that shows a file's way of quoting may come anywhere.
    if (!(error instanceof QuotingError) || options.quote !== undefined || options.escape !== undefined) throw error;
    for (const other of [{ escape: '\\' }, { quote: '' }]) {
      const profile = await inspectWith(file, { ...options, ...other }).catch((again: unknown) => {
        if (!hasCode(again, 'BAD_DATA')) throw again;
      });
      // Only tab-separated files are commonly written with no quoting at all.
      if (profile && (profile.dialect.quote !== '' || profile.dialect.delimiter === '\t')) return profile;
    }
    throw error;
  }
}
