import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useHarness } from '../harness.ts';
import { tablesOn } from '../tables/support.ts';
import { container, long, record, string } from './containers.ts';

const harness = useHarness();
const { declare, read } = tablesOn(harness);

const withFields = (fields: object[], name = 'Row') => ({ type: 'record', name, fields });
const oneRow = (schema: unknown, ...values: Buffer[]) => container(schema, [[1, ...values]]);

let folders = 0;
function folderOf(...files: Buffer[]) {
  const folder = `folder${++folders}`;
  for (const [index, file] of files.entries()) harness.write(`${folder}/${index}.avro`, file);
  return folder;
}
const rowsOf = async (...files: Buffer[]) => harness.scanRows(await harness.files(folderOf(...files)));

describe('files of several versions of a schema', () => {
  it("give what Avro's own reader gives with the newest", async () => {
    const fixture = (name: string) => join(import.meta.dirname, 'fixtures', `evolution-${name}.avro`);
    const [merged, resolved] = [
      await harness.files(['old', 'new'].map(fixture)),
      await harness.files(fixture('resolved')),
    ];
    expect(merged.columns).toEqual(resolved.columns);
    expect(await harness.scanRows(merged, { oneByOne: true })).toEqual(await harness.scanRows(resolved));
  });

  it('follow renamings in any order, and back again', async () => {
    const version = (name: string, ...aliases: string[]) =>
      oneRow(withFields([{ name, type: 'int', aliases }]), long(1));
    expect(await rowsOf(version('c', 'b'), version('a'), version('b', 'a'))).toEqual(Array(3).fill({ c: 1 }));
    expect(await rowsOf(version('a'), version('b', 'a'), version('a', 'b'))).toEqual(Array(3).fill({ a: 1 }));
  });

  it('keep a field whose name is also an alias', async () => {
    const both = withFields([
      { name: 'a', type: 'int' },
      { name: 'b', type: 'int', aliases: ['a'] },
    ]);
    expect(await rowsOf(oneRow(record({ a: 'int' }), long(1)), oneRow(both, long(2), long(3)))).toEqual([
      { a: 1, b: null },
      { a: 2, b: 3 },
    ]);
  });

  it.each([
    ['different defaults', [1, 2]],
    ['different defaults', [1, null]],
    ['not of its type', ['one']],
    ['not of its type', [2 ** 31]],
  ])('fail only a query that needs a field with %s: %j', async (problem, defaults) => {
    const id = { name: 'id', type: 'int' };
    const later = defaults.map((value) => container(withFields([id, { name: 'n', type: 'int', default: value }]), []));
    const table = await harness.files(folderOf(oneRow(withFields([id]), long(1)), ...later));
    expect(await harness.scanRows(table, { columns: ['id'] })).toEqual([{ id: 1 }]);
    await expect(harness.scanRows(table)).rejects.toThrow(new RegExp(`0.avro.*lacks the field "n".*${problem}`));
  });

  it('refuse a default that never ends', async () => {
    const endless = withFields([{ name: 'next', type: ['Link', 'Link'], default: {} }], 'Link');
    const later = container(withFields([{ name: 'link', type: endless, default: {} }]), []);
    await expect(rowsOf(oneRow(record({ id: 'int' }), long(1)), later)).rejects.toThrow('not of its type');
  });
});

describe("a table's own schema", () => {
  const inner = withFields(
    [
      { name: 'town', type: 'string', aliases: ['city'] },
      { name: 'zip', type: 'int', default: 5 },
    ],
    'At',
  );
  const schema = JSON.stringify(withFields([{ name: 'at', type: inner }]));
  const tableWith = (format: object) => {
    const folder = folderOf(oneRow(record({ at: record({ city: 'string' }, 'At') }), string('Oslo')));
    return declare(folder, { at: 'STRUCT(town VARCHAR, zip INTEGER)' }, { format: { name: 'avro', ...format } });
  };

  it('applies to nested fields, from a literal or a file', async () => {
    for (const format of [{ schema }, { schemaUrl: harness.write('table.avsc', schema) }])
      expect(await read(tableWith(format))).toEqual([{ at: { town: 'Oslo', zip: 5 } }]);
  });

  it('is an error if it is missing or damaged', async () => {
    await expect(read(tableWith({ schemaUrl: join(harness.directory, 'absent') }))).rejects.toThrow('avro.schema.url');
    await expect(read(tableWith({ schema: schema.slice(0, -1) }))).rejects.toThrow("table's Avro schema");
  });
});
