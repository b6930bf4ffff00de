import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, vi } from 'vitest';
import type { Connection } from '../../coordinator/library.ts';

/** A folder to work in, with a state folder of its own. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), 'springbok-tables-'));
  const home = join(folder, 'home');
  vi.stubEnv('SPRINGBOK_HOME', home);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const write = (path: string, content: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  };
  return { folder, home, write };
}

/** Runs the statements, and gives the last one's rows as lines. */
export async function run(db: Connection, ...statements: string[]) {
  let rows = [];
  for (const sql of statements) rows = await db.rows(sql);
  return rows.map((row) => Object.values(row).map(String).join(' '));
}
