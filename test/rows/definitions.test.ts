import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { partitionsUnder, uniqueName, useFolder, useSession } from '../writes/support.ts';

const folder = useFolder();
const { run, rows } = await useSession({ threads: 1 });

describe('DROP PARTITION with conditions', () => {
  async function newTable(properties = "TBLPROPERTIES ('external.table.purge'='true')") {
    const name = uniqueName();
    await run(
      `CREATE TABLE ${name} (id INT) PARTITIONED BY (day DATE, city STRING) STORED AS PARQUET LOCATION '${folder}/${name}' ${properties}`,
      `INSERT INTO ${name} VALUES (1, '2024-01-09', 'Oslo'), (2, '2024-01-10', 'Oslo'), (3, '2024-01-10', 'Rome'), (4, NULL, 'Rome')`,
    );
    return name;
  }

  test.each([
    ["(day < '2024-01-10')", '2,3,4'],
    ["(day >= DATE '2024-01-10', city LIKE 'R%')", '1,2,4'],
    ["(city IN ('Oslo', 'Bern') AND day(day) BETWEEN 10 AND 20)", '1,3,4'],
    ["(day IS NOT NULL, city <> 'Oslo')", '1,2,4'],
    ["(day IS NULL), PARTITION (day = '2024-01-09', city = 'Oslo')", '2,3'],
    ["(day = NULL), PARTITION (city = 'Oslo')", '3'],
    ["(day = DATE '2024-01-08' + 1)", '2,3,4'],
  ])('%s', async (clause, left) => {
    const name = await newTable();
    await run(`ALTER TABLE ${name} DROP PARTITION ${clause} PURGE`);
    expect(String(await rows(`SELECT id FROM ${name} ORDER BY 1`))).toBe(left);
    expect(partitionsUnder(join(folder, name))).toHaveLength(left.split(',').length);
  });

  test('takes a number beside text as that text, and no number as a condition', async () => {
    const name = await newTable();
    await run(
      `INSERT INTO ${name} VALUES (5, NULL, '1'), (6, NULL, '01')`,
      `ALTER TABLE ${name} DROP PARTITION (city = 1), PARTITION (city = 2)`,
    );
    for (const clause of ['(2024)', '(year(day))'])
      await expect(run(`ALTER TABLE ${name} DROP PARTITION ${clause}`)).rejects.toThrow('This is no condition');
    expect(String(await rows(`SELECT id FROM ${name} ORDER BY 1`))).toBe('1,2,3,4,6');
  });

  test('takes added partitions too, and refuses what it cannot do', async () => {
    const [name, external] = [await newTable(), await newTable('')];
    await run(
      `ALTER TABLE ${name} ADD PARTITION (day = '2030-01-01', city = 'Bern')`,
      `ALTER TABLE ${name} DROP PARTITION (year(day) > 2025)`,
    );
    await expect(run(`ALTER TABLE ${name} DROP PARTITION (year(day) > 2025)`)).rejects.toThrow(
      'no partition that meets',
    );
    await run(`ALTER TABLE ${name} DROP IF EXISTS PARTITION (year(day) > 2025)`);
    await expect(run(`ALTER TABLE ${name} DROP PARTITION (id > 1)`)).rejects.toThrow(
      /"id".*DROP PARTITION \(id > 1\)/s,
    );
    await expect(run(`ALTER TABLE ${external} DROP PARTITION (city > 'A')`)).rejects.toThrow(
      'An external table keeps its files',
    );
    expect(await rows(`SELECT count(*) FROM (FROM ${name} UNION ALL FROM ${external})`)).toEqual(['8']);
  });
});

test.each(['PARQUET', 'TEXTFILE', 'JSONFILE'])('a field is added to a struct in %s', async (format) => {
  const name = uniqueName();
  await run(
    `CREATE TABLE ${name} (s STRUCT<a:INT,i:STRUCT<x:INT>>, l ARRAY<STRUCT<a:INT>>, m MAP<STRING,STRUCT<a:INT>>) STORED AS ${format}`,
    `INSERT INTO ${name} VALUES ({a: 1, i: {x: 2}}, [{a: 3}], MAP {'k': {a: 4}})`,
    `ALTER TABLE ${name} ADD COLUMN S.b STRING`,
    `ALTER TABLE ${name} ADD COLUMNS (s.i.y INT, l.element.b INT, m.value.b INT, n INT)`,
    `ALTER TABLE ${name} ADD COLUMN IF NOT EXISTS s.b INT`,
    `UPDATE ${name} SET s = struct_update(s, b := 'new')`,
  );
  expect(await rows(`FROM ${name}`)).toEqual([
    "{'a': 1, 'i': {'x': 2, 'y': NULL}, 'b': new} [{'a': 3, 'b': NULL}] {k={'a': 4, 'b': NULL}} null",
  ]);
  for (const [field, problem] of [
    ['s.A', 'already has a field'],
    ['n.a', 'no struct'],
    ['s.z.a', 'no field named z'],
  ])
    await expect(run(`ALTER TABLE ${name} ADD COLUMN ${field} INT`)).rejects.toThrow(problem);
});

test('a field that was dropped is not brought back, and may be lost in a rewrite', async () => {
  const name = uniqueName();
  await run(
    `CREATE TABLE ${name} AS SELECT range AS id, {a: 1, b: 2} AS s FROM range(2)`,
    `ALTER TABLE ${name} CHANGE s s STRUCT<a:INT>`,
  );
  await expect(run(`ALTER TABLE ${name} ADD COLUMN s.b INT`)).rejects.toThrow('dropped column s.b');
  await run(`DELETE FROM ${name} WHERE id = 0`);
  expect(await rows(`FROM ${name}`)).toEqual(["1 {'a': 1}"]);
});
