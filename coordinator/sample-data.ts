import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteText } from '../base/index.ts';
import { Kernel } from '../kernel/index.ts';

const [ORDERS, CUSTOMERS, PRODUCTS] = [600_000, 2000, 200];
const REGIONS = ['North', 'South', 'East', 'West', 'Central'];
const CATEGORIES = ['Books', 'Garden', 'Kitchen', 'Sports', 'Tools', 'Toys'];
const SEGMENTS = ['Business', 'Consumer', 'Public sector'];
const RETURN_REASONS = ['Damaged', 'Late', 'Wrong size'];

/** Made-up euros for one unit of each currency. A year is a sheet. */
export const SAMPLE_RATES = {
  2025: { EUR: 1, GBP: 1.19, USD: 0.95, ZAR: 0.051 },
  2026: { EUR: 1, GBP: 1.16, USD: 0.91, ZAR: 0.049 },
} as const;

/** A number below `limit` that looks random, and is the same on every run. The column's name is the seed. */
const below = (limit: number, column: string): string => `(hash(i || '${column}') % ${limit})::INTEGER`;

const oneOf = (values: readonly string[], column: string): string =>
  `[${values.map(quoteText)}][1 + ${below(values.length, column)}] AS ${column}`;

const FILES: ReadonlyArray<readonly [name: string, format: string, query: string]> = [
  [
    'orders',
    'FORMAT parquet, PARTITION_BY quarter, ROW_GROUP_SIZE 16384',
    `SELECT i AS order_id, DATE '2026-01-01' + (i * 365 // ${ORDERS})::INTEGER AS ordered_on,
       quarter(ordered_on) AS quarter, ${below(CUSTOMERS, 'customer')} AS customer_id,
       ${below(PRODUCTS, 'product')} AS product_id, ${below(REGIONS.length, 'region')} AS region_id,
       ${oneOf(Object.keys(SAMPLE_RATES[2026]), 'currency')},
       (5 + ${below(20_000, 'total')} * 0.01)::DECIMAL(9, 2) AS total
     FROM range(${ORDERS}) t(i)`,
  ],
  [
    'regions.csv',
    'FORMAT csv',
    `SELECT i AS region_id, [${REGIONS.map(quoteText)}][i + 1] AS region FROM range(${REGIONS.length}) t(i)`,
  ],
  [
    'products.json',
    'FORMAT json, ARRAY true',
    `SELECT i AS product_id, ${oneOf(CATEGORIES, 'category')} FROM range(${PRODUCTS}) t(i)`,
  ],
  ['customers.jsonl', 'FORMAT json', `SELECT i AS id, ${oneOf(SEGMENTS, 'segment')} FROM range(${CUSTOMERS}) t(i)`],
  ...[0, 1, 2].map(
    (part) =>
      [
        `returns/part-${part}.jsonl.gz`,
        'FORMAT json, COMPRESSION gzip',
        `SELECT i AS order_id, ${oneOf(RETURN_REASONS, 'reason')} FROM range(${part}, ${ORDERS}, 97) t(i)`,
      ] as const,
  ),
];

async function writeRates(path: string): Promise<void> {
  const { utils, write } = await import('@e965/xlsx');
  const workbook = utils.book_new();
  for (const [year, rates] of Object.entries(SAMPLE_RATES)) {
    utils.book_append_sheet(workbook, utils.aoa_to_sheet([['currency', 'rate'], ...Object.entries(rates)]), year);
  }
  await writeFile(path, write(workbook, { type: 'buffer', bookType: 'xlsx' }));
}

/** Fills an empty folder with a shop's year of orders, and the small tables that they refer to. */
export async function writeSampleData(folder: string): Promise<void> {
  await mkdir(join(folder, 'returns'), { recursive: true });
  const kernel = await Kernel.open({ threads: 1 });
  try {
    for (const [name, format, query] of FILES) {
      await kernel.run(`COPY (${query}) TO ${quoteText(join(folder, name))} (${format})`);
    }
  } finally {
    await kernel.close();
  }
  await writeRates(join(folder, 'rates.xlsx'));
}
