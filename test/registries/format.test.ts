import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { type Column, quoteText } from '../../base/index.ts';
import type { Format } from '../../connectors/formats/format.ts';
import { readBytes, registerFormat } from '../../connectors/index.ts';
import { useFolder, useSession } from '../writes/support.ts';

// A toy file is its magic bytes, and then the JSON of its columns and rows.
const MAGIC = 'TOY\x01';

interface Toy {
  readonly columns: Column[];
  readonly rows: unknown[][];
}

const format: Format<Toy, { skip: number }, Toy> = {
  optionNames: ['skip'],
  inspectsWholeFile: false,
  async inspect(file, _options, context) {
    return JSON.parse(Buffer.from(await readBytes(file, { start: MAGIC.length, end: file.size }, context)).toString());
  },
  merge: (files, { skip = 0 }) => ({
    columns: files[0].profile.columns,
    estimatedRows: files.flatMap(({ profile }) => profile.rows).length,
    layout: { skip: Number(skip) },
  }),
  split: ({ file, profile }) => [{ piece: profile, label: '', range: { start: 0, end: file.size }, bytes: file.size }],
  async open({ layout, columns, pieces, fileNumbers }) {
    const rows = pieces.flatMap(({ piece }, index) =>
      piece.rows.slice(layout.skip).map((row) => {
        const values = columns.map(({ name, type }) => {
          const value = row[piece.columns.findIndex((column) => column.name === name)];
          return `CAST(${quoteText(String(value))} AS ${type})`;
        });
        return `(${[...values, ...(fileNumbers ? [fileNumbers[index]] : [])].join() || 'NULL'})`;
      }),
    );
    return `SELECT * FROM (VALUES ${rows.join()})`;
  },
};

const LINES = {
  options: { FORMAT: 'csv', HEADER: false },
  extension: 'toys',
  select: ([{ sql }]) => [`'toy ' || ${sql}`],
};

registerFormat({
  name: 'toy',
  functions: ['read_toy'],
  extensions: ['toy'],
  magic: { description: 'a toy', signatures: [MAGIC] },
  storedAs: [{ name: 'toy', keywords: ['TOY'], serde: 'ToySerDe' }],
  copy: { names: ['toys'], load: async () => ({ copyWriter: { optionNames: [], encodingFor: () => LINES } }) },
  load: async () => ({ format }),
});

const folder = useFolder();
const { rows, run } = await useSession({ memory: '512MB', workingDirectory: folder });

function write(name: string, values: unknown[][], magic = MAGIC) {
  const columns = [
    { name: 'id', type: 'INTEGER' },
    { name: 'name', type: 'VARCHAR' },
  ];
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), magic + JSON.stringify({ columns, rows: values }));
}

const TOYS = [
  [1, 'ball'],
  [2, 'kite'],
];
write('by-day/day=1/a.toy', [[1, 'ball']]);
write('by-day/day=2/b.toy', [[2, 'kite']]);

test('a file is read by its extension', async () => {
  write('named.toy', TOYS, '????');
  expect(await rows("FROM 'named.toy'")).toEqual(['1 ball', '2 kite']);
});

test('a file is read by its magic bytes, and is not taken for text', async () => {
  write('download', TOYS);
  write('wrong.csv', TOYS);
  expect(await rows("SELECT name FROM './download'")).toEqual(['ball', 'kite']);
  await expect(rows("FROM 'wrong.csv'")).rejects.toThrow('it is a toy, not a table of text');
});

test('a file is read by its table function, with its options', async () => {
  write('called.toy', TOYS);
  expect(await rows("FROM read_toy('called.toy', skip => 1)")).toEqual(['2 kite']);
  await expect(rows("FROM read_toy('called.toy', sheet => 1)")).rejects.toThrow('read_toy has no option sheet');
  expect(await rows("SHOW FUNCTIONS LIKE 'read_t*'")).toEqual(['read_toy']);
});

test('a partitioned folder is read and pruned', async () => {
  expect(await rows("FROM 'by-day/'")).toEqual(['1 ball 1', '2 kite 2']);
  expect((await rows("EXPLAIN FROM 'by-day/' WHERE day = 2")).join('\n')).toContain('files: 1 of 2, pruned by path');
});

test('a declared table is read in its own types, and can be emptied but not written', async () => {
  write('declared/day=1/a', [[1, 'ball']]);
  write('declared/day=2/b', [[300, 'kite']]);
  await run(
    "CREATE EXTERNAL TABLE toys (name STRING, id TINYINT, price INT) PARTITIONED BY (day INT) STORED AS TOY LOCATION 'declared'",
  );
  expect(await rows('FROM toys WHERE day = 1')).toEqual(['ball 1 null 1']);
  await expect(rows('FROM toys')).rejects.toThrow(`"300" in column 'id', stored as INTEGER, does not fit`);
  expect((await rows('SHOW CREATE TABLE toys'))[0]).toContain('STORED AS TOY');
  await expect(run("INSERT INTO toys VALUES ('top', 3, 1, 1)")).rejects.toThrow('is stored as toy, which cannot be');
  await run('TRUNCATE toys PARTITION (day = 2)');
  expect(await rows('SELECT count(*) FROM toys')).toEqual(['1']);
});

test('a declared table takes its columns from its files', async () => {
  await run("CREATE EXTERNAL TABLE inferred ROW FORMAT SERDE 'org.example.ToySerDe' LOCATION 'by-day'");
  expect(await rows('FROM inferred')).toEqual(['1 ball 1', '2 kite 2']);
});

test('COPY writes it', async () => {
  await run("COPY (SELECT 'ball') TO 'out.toys'");
  expect(readFileSync(join(folder, 'out.toys'), 'utf8')).toBe('toy ball\n');
});
