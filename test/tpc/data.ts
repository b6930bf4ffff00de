import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedFolder } from '../services/support/cache.ts';
import { pythonWith } from '../services/support/python.ts';
import { run, unlessToolMissing } from '../services/support/tools.ts';

export interface TpcQuery {
  /** `q01`, `q02` and so on. */
  name: string;
  /** One statement, without a closing semicolon. */
  sql: string;
}

export interface TpcData {
  /** The folder of Parquet files of each table. */
  tables: Record<string, string>;
  queries: TpcQuery[];
}

type Suite = 'tpch' | 'tpcds';

// The generators are DuckDB extensions, which only load into the very version that they were built for.
const GENERATOR_VERSION = '1.5.5';
const GENERATORS = ['duckdb', 'duckdb-extension-tpch', 'duckdb-extension-tpcds'];
/** Raise this when generate.py changes what it writes, so that caches are refilled. */
const LAYOUT_VERSION = 1;
const GENERATOR_SCRIPT = fileURLToPath(new URL('generate.py', import.meta.url));

/** Generates TPC-H on first use. Like `requireService`, returns undefined outside CI if a tool is missing. */
export function ensureTpch(scale: number): Promise<TpcData | undefined> {
  return unlessToolMissing('TPC-H data', () => ensureData('tpch', scale));
}

/** As `ensureTpch`, for TPC-DS. */
export function ensureTpcds(scale: number): Promise<TpcData | undefined> {
  return unlessToolMissing('TPC-DS data', () => ensureData('tpcds', scale));
}

async function ensureData(suite: Suite, scale: number): Promise<TpcData> {
  if (!Number.isFinite(scale) || scale <= 0) throw new RangeError(`The scale must be a positive number, not ${scale}`);
  const folder = await cachedFolder(`${suite}-sf${scale}-v${LAYOUT_VERSION}`, async (cwd) => {
    const pinned = GENERATORS.map((name) => `${name}==${GENERATOR_VERSION}`);
    const { python, env } = await pythonWith(`tpc-generators-${GENERATOR_VERSION}`, pinned);
    await run([python, GENERATOR_SCRIPT, suite, String(scale)], { cwd, env });
  });
  const manifest: { tables: string[]; queries: TpcQuery[] } = JSON.parse(
    readFileSync(join(folder, 'manifest.json'), 'utf8'),
  );
  const tables = Object.fromEntries(manifest.tables.map((table) => [table, join(folder, table)]));
  return { tables, queries: manifest.queries };
}
