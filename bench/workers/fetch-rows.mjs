// Usage: fetch-rows.mjs THREADS springbok|duckdb columns|objects. It fetches a whole result, and answers with its count of rows.
import { serve } from './serve.mjs';

const [threads, engine, form] = process.argv.slice(2);
const rowsOf = (count) => [[count]];

if (engine === 'springbok') {
  const { connect } = await import('../../dist/coordinator/library.js');
  const db = await connect({ threads: Number(threads), hotMemory: '0' });
  const run = async (sql) => (form === 'objects' ? (await db.rows(sql)).length : (await db.query(sql)).numRows);
  await serve({ run, rowsOf });
  await db.close();
} else {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (await DuckDBInstance.create(':memory:', { threads })).connect();
  const run = async (sql) => {
    const reader = await connection.runAndReadAll(sql);
    return form === 'objects' ? reader.getRowObjectsJS().length : reader.currentRowCount;
  };
  await serve({ run, rowsOf });
}
