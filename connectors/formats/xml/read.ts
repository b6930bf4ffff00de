import { type Column, mapBounded, parseType, rewriteScalarsSql } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead, FileChanged } from '../../storage/failures.ts';
import { FILE_NUMBER } from '../cut-evenly.ts';
import type { FilePiece, FormatRead, InspectedFile } from '../format.ts';
import { unionAll } from '../scan-sql.ts';
import { habitsOf } from '../spellings/habits.ts';
import { conversionOf } from '../spellings/typing.ts';
import { type FileBatches, streamBatches } from '../stream-batches.ts';
import { fetchText, type Packing, type TextFile } from '../text/text-file.ts';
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
  const texts = read.columns.map((_, index) => ({ name: `f${index}`, type: 'VARCHAR' }));

  // Neighbours that are converted alike share a stream.
  const groups: Array<Array<XmlPiece & { readonly file: TextFile; readonly fileNumber: number }>> = [];
  for (const [index, { file: info, piece }] of read.pieces.entries()) {
    const file = { ...(await fetchText(info, piece.packing, undefined, context)), packing: piece.packing };
    if (groups.at(-1)?.[0]?.columns.join() !== piece.columns.join()) groups.push([]);
    groups.at(-1)?.push({ ...piece, file, fileNumber: fileNumbers?.[index] ?? 0 });
  }
  const selects = await mapBounded(groups, 1, async (group) => {
    const batches: FileBatches = {
      emptyColumns: newWriter().take().columns,
      estimatedRows: group.reduce((sum, { rows }) => sum + rows, 0),
      async produce(send) {
        const writer = newWriter();
        for (const { file, fileNumber, rows } of group) {
          const parser = new XmlParser(file.location);
          let missing = rows;
          for await (const window of readWindows(file, { offset: 0, line: 1 }, file.size)) {
            parser.parse(window, writer);
            const batch = writer.take();
            missing -= batch.rows;
            context.metrics.rowsScanned += batch.rows;
            if (batch.rows > 0) await send({ ...batch, fileNumber });
          }
          if (missing !== 0) throw new FileChanged(file.location);
        }
      },
    };
    const list = [...(group[0]?.columns ?? []), ...(fileNumbers ? [FILE_NUMBER.name] : [])];
    return `SELECT ${list.join(', ') || 'NULL'} FROM (${await streamBatches({ columns: texts, fileNumbers }, batches, context)})`;
  });
  return unionAll(selects);
}
