import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedFolder } from '../services/support/cache.ts';
import { findTool, MissingToolError, run, unlessToolMissing } from '../services/support/tools.ts';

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
/** Raise this when generate.py changes what it writes, so that caches are refilled. */
const LAYOUT_VERSION = 1;
const GENERATOR_SCRIPT = fileURLToPath(new URL('generate.py', import.meta.url));
const PYTHON_REMEDY = 'apt-get install python3 python3-pip';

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
    const python = findTool('python3', PYTHON_REMEDY);
    const env = { PYTHONPATH: await installGenerators(python) };
    await run([python, GENERATOR_SCRIPT, suite, String(scale)], { cwd, env });
  });
  const manifest: { tables: string[]; queries: TpcQuery[] } = JSON.parse(
    readFileSync(join(folder, 'manifest.json'), 'utf8'),
  );
  const tables = Object.fromEntries(manifest.tables.map((table) => [table, join(folder, table)]));
  return { tables, queries: manifest.queries };
}

async function installGenerators(python: string): Promise<string> {
  // The duckdb wheel fits one version of Python only.
  const pythonTag = (await run([python, '-c', 'import sys; print(sys.implementation.cache_tag)'])).trim();
  return cachedFolder(`tpc-generators-${GENERATOR_VERSION}-${pythonTag}`, async (target) => {
    await run([python, '-m', 'pip', '--version']).catch(() => {
      throw new MissingToolError('pip', PYTHON_REMEDY);
    });
    const packages = ['duckdb', 'duckdb-extension-tpch', 'duckdb-extension-tpcds'];
    const pinned = packages.map((name) => `${name}==${GENERATOR_VERSION}`);
    await run([python, '-m', 'pip', 'install', '--quiet', '--only-binary=:all:', `--target=${target}`, ...pinned]);
  });
}
