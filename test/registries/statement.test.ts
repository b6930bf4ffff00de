import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { connect } from '../../coordinator/index.ts';
import { GRAMMAR } from '../../coordinator/sql/parser/index.ts';
import { HANDLERS } from '../../coordinator/statements/index.ts';
import { showQuery } from '../../coordinator/statements/subqueries.ts';

// TALLY path counts the rows of a file.
GRAMMAR.TALLY = (reader) => ({ kind: 'tally', query: `SELECT count(*) AS n FROM '${reader.text('a path')}'` });
HANDLERS.tally = ({ query }, session) => showQuery(query, session);

const folder = mkdtempSync(join(tmpdir(), 'tally-'));
writeFileSync(join(folder, 'three.csv'), 'id,name\n1,a\n2,b\n3,c\n');
const db = await connect({ threads: 1, workingDirectory: folder });
afterAll(() => db.close().then(() => rmSync(folder, { recursive: true })));

test('a statement that is added to the two registries runs as any other', async () => {
  expect(await db.rows("tally 'three.csv';")).toEqual([{ n: 3n }]);
  expect(await db.rows('TALLY ?', ['three.csv'])).toEqual([{ n: 3n }]);
  await expect(db.rows('TALLY 5')).rejects.toThrow('Syntax error: expected a path\n\nLINE 1: TALLY 5');
  await expect(db.rows("TALLY 'three.csv' twice")).rejects.toThrow('expected the end of the statement');
});
