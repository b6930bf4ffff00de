import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();
for (const row of (await connection.runAndReadAll(process.argv[2])).getRows()) console.log(row.join('\t'));
