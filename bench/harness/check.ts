import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { version } from '@duckdb/node-api';
import { cachePath } from '../../test/services/support/cache.ts';
import { type Answer, difference, openBareDuckDb, type TextRow } from '../../test/support/answers.ts';

const PEER_TOLERANCE = 1e-6;
const NUMBER_TYPE = /^(DOUBLE|FLOAT|DECIMAL)/;

/** Bare DuckDB's answers. They are kept, since the path of generated data changes whenever its contents do. */
export async function expectedAnswers(texts: readonly string[]): Promise<Answer[]> {
  mkdirSync(cachePath('bench-answers'), { recursive: true });
  const duckdb = await openBareDuckDb({ temp_directory: cachePath('bench-answers', 'spill') });
  try {
    const answers: Answer[] = [];
    for (const sql of texts) {
      const file = cachePath(
        'bench-answers',
        `${createHash('sha256')
          .update(version() + sql)
          .digest('hex')}.json`,
      );
      if (!existsSync(file)) {
        writeFileSync(`${file}.${process.pid}`, JSON.stringify(await duckdb.ask(sql)));
        renameSync(`${file}.${process.pid}`, file);
      }
      answers.push(JSON.parse(readFileSync(file, 'utf8')));
    }
    return answers;
  } finally {
    duckdb.close();
  }
}

/** Where DuckDB gives a double, a peer may give a decimal that is cut after two digits or more. */
function isPeerClose(value: string, expected: string, type: string): boolean {
  const error = Math.abs(Number(value) - Number(expected));
  if (type.startsWith('DECIMAL')) return error === 0;
  const lastPlace = 10 ** -Math.max(2, /\.(\d+)$/.exec(value)?.[1].length ?? Number.POSITIVE_INFINITY);
  return error <= Math.max(lastPlace, PEER_TOLERANCE * Math.abs(Number(expected)));
}

export interface Verdict {
  readonly failure?: string;
  /** Rows that tie in an ORDER BY may come in any order, so this is listed but does not fail. */
  readonly isReordered?: boolean;
}

export function checkRows(
  rows: TextRow[],
  expected: Answer,
  { isPeer = false, isUnordered = false }: { isPeer?: boolean; isUnordered?: boolean },
): Verdict {
  const inOrder = (all: TextRow[]): TextRow[] =>
    isUnordered ? all.toSorted((a, b) => Number(a[0]) - Number(b[0])) : all;
  const wanted = { ...expected, rows: inOrder(expected.rows) };
  if (rows.some((row) => row.length !== expected.types.length)) return { failure: 'Wrong answer: other columns' };
  const forgiven = (row: TextRow, at: number): TextRow =>
    row.map((value, column) => {
      const [right, type] = [wanted.rows[at]?.[column], expected.types[column]];
      return value && right && NUMBER_TYPE.test(type) && isPeerClose(value, right, type) ? right : value;
    });
  const sorted = inOrder(rows);
  const fault = difference({ ...expected, rows: isPeer ? sorted.map(forgiven) : sorted }, wanted, { ordered: true });
  if (!fault) return {};
  const hasSameRows = !isUnordered && !difference({ ...expected, rows }, expected, { ordered: false });
  return hasSameRows ? { isReordered: true } : { failure: `Wrong answer: ${fault}` };
}
