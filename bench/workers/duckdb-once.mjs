import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();
const rows = (await connection.runAndReadAll(process.argv[2])).getRows();
// A COPY has printed its own rows, and gives their count.
if (!process.argv[2].startsWith('COPY')) for (const row of rows) console.log(row.join('\t'));
