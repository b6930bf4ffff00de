import { isOf, MAX_PRECISION, unique } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { totalBytes } from '../../storage/ranges.ts';
import type { FileInfo } from '../../storage/storage.ts';
import type { Leaf } from '../columnar/profile.ts';
import type { FormatOptions } from '../format.ts';
import { flagOption } from '../text/options.ts';
import { julianLeaves, shiftedColumns } from './calendar.ts';
import { Extents } from './extents.ts';
import { fileSchema, holdsUnmarkedText } from './file-schema.ts';
import { damaged, leafNodes, parseFooter, type RawChunk, readFooterBytes, type SchemaNode } from './footer.ts';
import { int96Schema } from './int96.ts';
import { noteUnchecksummed } from './page-checksums.ts';
import type { Chunk, FileSchema, ParquetProfile } from './profile.ts';
import { boundsOf, fitsDouble, hasMisleadingBounds } from './statistics.ts';

/** What a value takes at least in a dictionary that is not compressed. */
const ENTRY_BYTES = 4;

export async function inspect(file: FileInfo, options: FormatOptions, context: ReadContext): Promise<ParquetProfile> {
  const forcedText = flagOption(options, 'binary_as_string');
  const mayRound = flagOption(options, 'wide_decimals_as_double');
  let whole: Buffer | undefined;
  const bytes = await readFooterBytes(file, context, (all) => {
    whole = all;
  });
  const footer = parseFooter(file, bytes);
  if (whole) noteUnchecksummed(file, footer, whole);
  const binaryAsText = forcedText ?? holdsUnmarkedText(footer);
  const schemaWith = (int96InParts: boolean): Promise<FileSchema> =>
    fileSchema(file, footer, bytes, { binaryAsText, int96InParts }, context);
  // Spark writes a file without columns for an empty frame, which the kernel refuses.
  const stored =
    footer.schema.length <= 1
      ? { columns: [], leaves: [], binaryAsText: false, fieldIds: [] }
      : await schemaWith(false);
  const { schema, columns: int96Columns } = await int96Schema(footer, stored, options, () => schemaWith(true));
  const nodes = leafNodes(footer);
  const extents = new Extents(footer);
  const groups = footer.groups
    .map(({ rows, chunks }, index) => ({ rows, chunks, index }))
    .filter(({ rows }) => rows > 0);
  if (groups.some(({ chunks }) => chunks.length !== schema.leaves.length)) {
    throw damaged(file, 'a row group does not have the columns of the schema');
  }

  const julian = julianLeaves(footer);
  const toChunk = (raw: RawChunk, leaf: number): Chunk => {
    const { start, end } = extents.ofChunk(raw);
    const pagesEnd = raw.start + raw.length;
    if (end > file.size) throw damaged(file, 'its footer describes more data than the file holds');
    const { isPlain, domain } = schema.leaves[leaf] ?? {};
    if (!isPlain) return { start, end, pagesEnd };
    const bounds = domain && !julian[leaf] ? boundsOf(nodes[leaf] as SchemaNode, domain, raw.statistics) : {};
    const distinct = raw.statistics.distinct ?? (raw.dictionaryBytes && Math.ceil(raw.dictionaryBytes / ENTRY_BYTES));
    return { start, end, pagesEnd, nulls: raw.statistics.nulls, distinct, ...bounds };
  };
  const chunksByLeaf = nodes.map((_, leaf) =>
    footer.groups.map(({ chunks }) => chunks[leaf]).filter((raw) => raw !== undefined),
  );
  const chunksOf = (leaf: number): RawChunk[] => chunksByLeaf[leaf] ?? [];
  const columnsWhere = (test: (node: SchemaNode, leaf: number) => boolean): number[] =>
    unique(schema.leaves.filter((_, leaf) => test(nodes[leaf] as SchemaNode, leaf)).map(({ column }) => column));
  return {
    schema,
    groups: groups.map(({ index, rows, chunks }) => ({ index, rows, chunks: chunks.map(toChunk) })),
    footerStart: footer.start,
    bloomBytes: nodes.map((_, leaf) => totalBytes(chunksOf(leaf).flatMap((raw) => extents.ofBloomFilter(raw) ?? []))),
    wideLeaves: nodes.flatMap((node, leaf) => (chunksOf(leaf).every((raw) => fitsDouble(node, raw)) ? [] : [leaf])),
    misleadingColumns: columnsWhere((node, leaf) =>
      chunksOf(leaf).some((raw) => hasMisleadingBounds(node, raw.statistics)),
    ),
    undecodableColumns: columnsWhere(({ physical }, leaf) => {
      const { column, path, isPlain } = schema.leaves[leaf] as Leaf;
      const type = schema.columns[column]?.type ?? '';
      const isDecoded = type === 'FLOAT' || isOf(type, 'decimal', 'blob', 'uuid', 'varchar');
      const isTopLevel = isPlain && path.length === 1 && isDecoded;
      return isTopLevel && physical === 'FIXED' && chunksOf(leaf).some((raw) => raw.isByteStreamSplit);
    }),
    int96Columns,
    shiftedColumns: shiftedColumns(footer, schema, julian),
    roundedColumns: mayRound ? [] : columnsWhere(({ precision = 0 }) => precision > MAX_PRECISION),
  };
}
