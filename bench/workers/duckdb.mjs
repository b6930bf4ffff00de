import { DuckDBInstance } from '@duckdb/node-api';
import { serve } from './serve.mjs';

const instance = await DuckDBInstance.create(':memory:', {
  threads: process.argv[2],
  autoinstall_known_extensions: 'false',
});
const connection = await instance.connect();
// Springbok keeps footers between queries too.
await connection.run('SET parquet_metadata_cache = true');
if (process.argv[3]) {
  await connection.run("ATTACH 'own.duckdb'; USE own");
  for (const [table, folder] of Object.entries(JSON.parse(process.argv[3]))) {
    await connection.run(`CREATE TABLE ${table} AS FROM '${folder}/*.parquet'`);
  }
  await connection.run('CHECKPOINT');
}
await serve({ run: (sql) => connection.runAndReadAll(sql), rowsOf: (reader) => reader.getRows() });
