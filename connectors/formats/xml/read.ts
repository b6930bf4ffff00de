import { type Column, parseType, rewriteScalarsSql } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead, FileChanged } from '../../storage/failures.ts';
import type { FilePiece, FormatRead, InspectedFile } from '../format.ts';
import { habitsOf } from '../spellings/column.ts';
import { conversionOf } from '../spellings/conversion.ts';
import { type SendRows, type StreamedPiece, streamBatches } from '../stream-batches.ts';
import { fetchText, type Packing } from '../text/text-file.ts';
import { readWindows } from '../text/windows.ts';
import { typeOfField, valuesIn, type XmlField } from './fields.ts';
import type { XmlProfile } from './inspect.ts';
import { xmlOptions } from './options.ts';
import { XmlParser } from './parser.ts';
import { RowWriter } from './row-writer.ts';
import { evidenceIn, rowsOf, type XmlLayout } from './schema.ts';
import { shapeAt } from './shape.ts';

/** A whole file. */
export interface XmlPiece {
  readonly packing: Packing;
  readonly rows: number;
  /** SQL for each requested column, over the text in its place: `f0`, `f1` and so on. */
  readonly columns: readonly string[];
}

/** The kernel's time to bind a conversion doubles with each list that it passes through. */
const MAX_CONVERTED_LISTS = 10;

const listDepth = ({ isList, fields = [] }: XmlField): number => Number(isList) + Math.max(0, ...fields.map(listDepth));

function fieldsFor({ fields }: XmlLayout, wanted: readonly Column[]): XmlField[] {
  const byName = new Map(fields.map((field) => [field.name, field]));
  return wanted.map(({ name }) => byName.get(name) as XmlField);
}

export function splitXml(
  { file, profile }: InspectedFile<XmlProfile>,
  layout: XmlLayout,
  wanted: readonly Column[],
): FilePiece<XmlPiece>[] {
  const row = rowsOf(profile, layout.rowKeys);
  if (!row) return [];
  const { typing } = xmlOptions(layout.options);
  const own = { location: file.location, habits: habitsOf(evidenceIn(row), layout.habits) };
  const columns = fieldsFor(layout, wanted).map((column, position) => {
    const asText = typeOfField(column, 'VARCHAR');
    const given = asText === 'VARCHAR' ? `f${position}` : `CAST(CAST(f${position} AS JSON) AS ${asText})`;
    const values = valuesIn(column);
    const sql = rewriteScalarsSql(given, parseType(asText), (text, _, index) => {
      const { field, name, keys } = values[index] as (typeof values)[number];
      const { type = 'VARCHAR' } = field;
      const evidence = shapeAt(row, keys)?.evidence;
      if (type === 'VARCHAR') return text;
      return evidence ? conversionOf(text, { name, type }, { ...own, evidence }, typing) : `CAST(NULL AS ${type})`;
    });
    if (sql === given || listDepth(column) <= MAX_CONVERTED_LISTS) return sql;
    const problem = `column '${column.name}' has lists nested past the limit of ${MAX_CONVERTED_LISTS} levels. Pass all_varchar => true`;
    throw cannotRead('LIMIT_EXCEEDED', file.location, problem);
  });
  const piece = { packing: profile.packing, rows: row.count, columns };
  return [{ piece, label: '', range: { start: 0, end: file.size }, bytes: file.size }];
}

export async function openXml(read: FormatRead<XmlLayout, XmlPiece>, context: ReadContext): Promise<string> {
  const { layout, fileNumbers } = read;
  const newWriter = (): RowWriter =>
    new RowWriter(layout.rowPath, fieldsFor(layout, read.columns), xmlOptions(layout.options).typing.nulls);
  const emptyColumns = newWriter().take().columns;
  const pieces: StreamedPiece[] = [];
  for (const [index, { file: info, piece }] of read.pieces.entries()) {
    const { packing, rows: estimatedRows, columns: conversions } = piece;
    const file = { ...(await fetchText(info, packing, undefined, context)), packing };
    const produce = async (send: SendRows): Promise<void> => {
      const [parser, writer] = [new XmlParser(file.location), newWriter()];
      let missing = piece.rows;
      for await (const window of readWindows(file, { offset: 0, line: 1 }, file.size)) {
        parser.parse(window, writer);
        const { columns, rows } = writer.take();
        missing -= rows;
        if (rows > 0) await send(columns, rows);
      }
      if (missing !== 0) throw new FileChanged(file.location);
    };
    pieces.push({ emptyColumns, conversions, estimatedRows, fileNumber: fileNumbers?.[index] ?? 0, produce });
  }
  return streamBatches(read, pieces, context);
}
