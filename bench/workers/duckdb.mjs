import { DuckDBInstance } from '@duckdb/node-api';
import { serve } from './serve.mjs';

const instance = await DuckDBInstance.create(':memory:', {
  threads: process.argv[2],
  autoinstall_known_extensions: 'false',
});
const connection = await instance.connect();
// Springbok keeps footers between queries too.
await connection.run('SET parquet_metadata_cache = true');
await serve({ run: (sql) => connection.runAndReadAll(sql), rowsOf: (reader) => reader.getRows() });
