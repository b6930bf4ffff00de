import pg from 'pg';
import { serve } from './serve.mjs';

const client = new pg.Client(process.argv[2]);
await client.connect();
await serve({ run: (text) => client.query({ text, rowMode: 'array' }), rowsOf: ({ rows }) => rows });
await client.end();
