import { quoteText } from '../../../kernel/index.ts';
import type { FormatOptions } from '../format.ts';
import { badOption, choiceOption } from '../text/options.ts';
import { leafNodes } from './file-schema.ts';
import { type Footer, PHYSICAL_TYPES } from './footer.ts';
import type { FileSchema } from './profile.ts';

// INT96 holds nanoseconds in any year. TIMESTAMP lacks the nanoseconds, and TIMESTAMP_NS the years after 2262.

/** As the kernel reads one with nothing lost. */
export const INT96_PARTS = 'STRUCT("date" DATE, "time" TIME_NS)';

export interface Int96Reading {
  readonly schema: FileSchema;
  /** The columns to read in parts. */
  readonly columns: readonly number[];
}

export function int96Reading(footer: Footer, schema: FileSchema, options: FormatOptions): Int96Reading {
  const wanted = choiceOption(options, 'int96_as', ['timestamp', 'timestamp_ns']);
  const nodes = leafNodes(footer);
  const leaves = schema.leaves.filter((_, leaf) => PHYSICAL_TYPES[nodes[leaf]?.physical ?? -1] === 'INT96');
  // Spark keeps only microseconds.
  const hasNoNanoseconds = footer.metadataKeys.some((key) => key.startsWith('org.apache.spark.'));
  // The kernel's option would change nested timestamps too.
  const hasNested = leaves.some(({ isPlain, path }) => !isPlain || path.length > 1);
  if (hasNested && wanted === 'timestamp_ns') throw badOption('int96_as', "'timestamp' for a file with nested INT96");
  if (wanted === 'timestamp' || hasNested || (hasNoNanoseconds && !wanted)) return { schema, columns: [] };
  const columns = leaves.map(({ column }) => column);
  if (!wanted) return { schema, columns };
  const typed = schema.columns.map((column, at) =>
    columns.includes(at) ? { ...column, type: 'TIMESTAMP_NS' } : column,
  );
  return { schema: { ...schema, columns: typed }, columns };
}

/** The timestamp from its parts, or an error if the type would change it. */
export function int96Sql(parts: string, column: string, type: string, locationSql: string): string {
  const [date, time] = [`${parts}."date"`, `${parts}."time"`];
  const refusal = (problem: string): string =>
    `error('Cannot read ''' || ${locationSql} || ${quoteText(`': column "${column}" ${problem}`)})`;
  if (type === 'TIMESTAMP_NS') {
    const outOfRange = refusal('has a year outside 1678 to 2261, which TIMESTAMP_NS cannot hold');
    const value = `make_timestamp_ns(epoch_ns(${date}) + epoch_ns(${time}))`;
    return `CASE WHEN year(${date}) NOT BETWEEN 1678 AND 2261 THEN ${outOfRange} ELSE ${value} END`;
  }
  const remedy = "Use read_parquet(..., int96_as => 'timestamp_ns') to keep them, or 'timestamp' to drop them";
  const value = `CAST(make_timestamp(epoch_us(${date}) + epoch_ns(${time}) // 1000) AS ${type})`;
  return `CASE WHEN epoch_ns(${time}) % 1000 <> 0 THEN ${refusal(`has nanoseconds. ${remedy}`)} ELSE ${value} END`;
}
