import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type Connection, connect } from '../../coordinator/library.ts';
import { SAMPLE_RATES, writeSampleData } from '../../coordinator/sample-data.ts';
import { requireService } from '../services/index.ts';
import { uploadToHdfs } from '../support/upload.ts';
import { BLOCK_SIZE, type SixSourcesEnv, sixSourceJoin, sixSources } from './six-sources.ts';

const services = await Promise.all((['hdfs', 's3', 'mongodb'] as const).map(requireService));

describe.skipIf(services.includes(undefined))('three daemons over HDFS, MinIO and MongoDB', () => {
  const env: SixSourcesEnv = Object.assign({}, ...services);
  let folder: string;
  let data: ReturnType<typeof sixSources>;
  let db: Connection;
  let duckdb: DuckDBConnection;

  beforeAll(async () => {
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    folder = mkdtempSync(join(tmpdir(), 'springbok-six-'));
    data = sixSources(env, folder);
    await writeSampleData(folder);
    await data.load();
    db = await connect({ daemons: 3, sources: data.sources, workingDirectory: folder });
    const settings = { file_search_path: folder, autoinstall_known_extensions: 'false' };
    duckdb = await (await DuckDBInstance.create(':memory:', settings)).connect();
  });

  afterAll(async () => {
    await db?.close();
    duckdb?.closeSync();
    await data.remove();
    rmSync(folder, { recursive: true, force: true });
  });

  const bareRows = async (sql: string) => (await duckdb.runAndReadAll(sql)).getRows().map((row) => row.map(String));
  const ourRows = async (sql: string) => (await db.rows(sql)).map((row) => Object.values(row).map(String));

  function hdfsBytes() {
    const { local, remote, cached } = db.profile.bytesReadByStorage.hdfs;
    return { local, remote, cached, fetched: local + remote };
  }

  test('the orders have row groups that straddle blocks', async () => {
    const [[straddling]] = await bareRows(`SELECT count(*) FROM (
      SELECT min(coalesce(dictionary_page_offset, data_page_offset)) AS start, sum(total_compressed_size) AS size
      FROM parquet_metadata('${folder}/orders/*/*.parquet') WHERE file_name NOT LIKE '%quarter=1%'
      GROUP BY file_name, row_group_id) WHERE start // ${BLOCK_SIZE} < (start + size - 1) // ${BLOCK_SIZE}`);
    expect(Number(straddling)).toBeGreaterThan(5);
  });

  test("the six-source join gives bare DuckDB's rows, read beside the data", async ({ annotate }) => {
    // Bare DuckDB reads no workbook, so it gets the values that the sheet was written from.
    const rates = Object.entries(SAMPLE_RATES[2026]).map(([currency, rate]) => `('${currency}', ${rate})`);
    const expected = await bareRows(
      sixSourceJoin({
        orders: `read_parquet('${folder}/orders/*/*.parquet', hive_partitioning = true)`,
        customers: "'customers.jsonl'",
        returns: "'returns/*.jsonl.gz'",
        rates: `(FROM (VALUES ${rates}) v(currency, rate))`,
      }),
    );
    expect(expected).toHaveLength(15);
    expect(await ourRows(data.sql)).toEqual(expected);

    const { daemons, rowsToCoordinator, rowsFetched } = db.profile;
    const { local, fetched } = hdfsBytes();
    const scanned = daemons.map(({ rowsScanned }) => rowsScanned);
    await annotate(JSON.stringify({ scanned, local, fetched, rowsToCoordinator }));
    expect(new Set(daemons.flatMap(({ dataNode }) => dataNode ?? [])).size).toBe(3);
    // More than the small local files together, so each daemon has read orders from its DataNode.
    for (const { bytesRead } of daemons) expect(bytesRead.local).toBeGreaterThan(100_000);
    expect(scanned).not.toContain(0);
    expect(local / fetched).toBeGreaterThanOrEqual(0.9);
    expect(rowsToCoordinator).toBeLessThan(1000);
    expect(rowsFetched.mongo).toBeGreaterThanOrEqual(2000);
  });

  test('2 of 16 columns cost under a quarter of a file, once, until it is replaced', async ({ annotate }) => {
    const [localFile, path] = [join(folder, 'wide.parquet'), `${data.hdfsFolder}/wide.parquet`];
    const sums = (table: string) => `SELECT sum(c3), sum(c11) FROM '${table}'`;
    async function publish(seed: number) {
      const columns = Array.from({ length: 16 }, (_, n) => `(hash(i + ${seed + n * 1e6}) >> 1)::BIGINT AS c${n}`);
      const options = 'ROW_GROUP_SIZE 16384, COMPRESSION uncompressed';
      await duckdb.run(`COPY (SELECT ${columns} FROM range(100000) t(i)) TO '${localFile}' (${options})`);
      await uploadToHdfs(env, localFile, path, { blockSize: 3 * 2 ** 20, replication: 1, overwrite: true });
      return { expected: await bareRows(sums(localFile)), size: statSync(localFile).size };
    }

    const original = await publish(0);
    expect(await ourRows(sums(`hdfs://${path}`))).toEqual(original.expected);
    const first = hdfsBytes();
    expect(await ourRows(sums(`hdfs://${path}`))).toEqual(original.expected);
    const repeat = hdfsBytes();
    await annotate(JSON.stringify({ size: original.size, first, repeat }));
    expect(first.fetched / original.size).toBeGreaterThan(0.12);
    expect(first.fetched / original.size).toBeLessThan(0.25);
    expect(repeat.fetched).toBe(0);
    expect(repeat.cached / original.size).toBeGreaterThan(0.12);

    // The same name and length, so that only its identity tells it from the original.
    const replacement = await publish(500_000);
    expect(replacement.size).toBe(original.size);
    expect(replacement.expected).not.toEqual(original.expected);
    expect(await ourRows(sums(`hdfs://${path}`))).toEqual(replacement.expected);
  });
});
