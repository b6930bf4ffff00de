import { randomBytes } from 'node:crypto';
import type { RecordBatch } from 'apache-arrow';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import type { ScanPlan, Table } from '../../../connectors/contracts/connector.ts';
import { connectorNamed, sourceFactory } from '../../../connectors/sources/registry.ts';
import type { RowBuffer } from '../../../kernel/index.ts';
import { type TestScan, useHarness } from '../harness.ts';

interface Admin {
  query(sql: string, values?: unknown[]): Promise<unknown[][]>;
  end(): Promise<void>;
}

export async function connectAdmin(url: string): Promise<Admin> {
  if (url.startsWith('mysql:')) {
    const connection = await mysql.createConnection({ uri: url, multipleStatements: true, rowsAsArray: true });
    await connection.query("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'");
    return {
      query: async (sql, values) => (await connection.query(sql, values))[0] as unknown[][],
      end: () => connection.end(),
    };
  }
  const client = new pg.Client(url);
  await client.connect();
  return {
    query: async (text, values) => (await client.query({ text, values, rowMode: 'array' })).rows,
    end: () => client.end(),
  };
}

/** A database of its own for the calling suite, with a harness to read it as the source `db`. */
export function useDatabase(serverUrl = 'none://', creationOptions = '') {
  const name = `springbok_${randomBytes(6).toString('hex')}`;
  const url = new URL(`/${name}`, serverUrl).href;
  let admin: Admin;
  beforeAll(async () => {
    const server = await connectAdmin(serverUrl);
    await server.query(`CREATE DATABASE ${name} ${creationOptions}`);
    await server.end();
    admin = await connectAdmin(url);
  });
  afterAll(async () => {
    await admin.end();
    const server = await connectAdmin(serverUrl);
    await server.query(`DROP DATABASE ${name}${url.startsWith('mysql:') ? '' : ' WITH (FORCE)'}`);
    await server.end();
  });
  const harness = useHarness({ timeZone: 'Asia/Kolkata' });
  const sources = new Map<string, ReturnType<ReturnType<typeof sourceFactory>>>();

  function source(at = url) {
    const made = sources.get(at) ?? sourceFactory('db', at)();
    sources.set(at, made);
    return made;
  }
  async function table(path: string | string[], at = url) {
    return (await source(at)).resolve([path].flat(), { mentionedNames: new Set() }, harness.context);
  }
  return {
    name,
    url,
    harness,
    source,
    table,
    /** Plans a query that ends with the test. */
    plan: (of: Table, scan?: TestScan) => harness.plan(of, scan, { ...harness.context, onCleanUp: onTestFinished }),
    run: (sql: string, values?: unknown[]) => admin.query(sql, values),
    /** Reads a plan without the kernel: `onBatch` stands where the row buffer does. */
    async receive(
      plan: ScanPlan,
      onBatch: (batch: RecordBatch) => void | Promise<void>,
      signal = harness.context.signal,
    ) {
      const buffer = { append: async (batch: RecordBatch) => onBatch(batch), seal: async () => '' } as RowBuffer;
      const context = { ...harness.context, signal, createRowBuffer: () => buffer };
      const parts = plan.splits.map(({ part }) => part);
      await (await connectorNamed(plan.connector)).open(plan.scan, parts, context);
    },
    /** A column's kernel type, and its values as the kernel prints them, in the order of `id`. */
    async column(tableName: string, column = 'v', at = url) {
      const resolved = await table(tableName, at);
      const sql = `SELECT "${column}"::VARCHAR AS text FROM scan ORDER BY id`;
      const rows = await harness.scanRows(resolved, { columns: ['id', column], sql });
      return { type: resolved.columns.find((c) => c.name === column)?.type, texts: rows.map(({ text }) => text) };
    },
  };
}

export type TestDatabase = ReturnType<typeof useDatabase>;
