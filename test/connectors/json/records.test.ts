import { describe, expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { read, table, harness } = useReader('json');

describe('records read alike', () => {
  test.each(
    Object.entries({
      'as lines': '{"id":1,"s":"a"}\n{"s": "b", "id": 2}',
      'as lines with CRLF and gaps': '\r\n{"id":1,"s":"a"}\r\n  \r\n{"id":2,"s":"b"}\r\n\r\n',
      'as lines with CR': '{"id":1,"s":"a"}\r{"id":2,"s":"b"}\r',
      'as lines with commas': '{"id":1,"s":"a"},\n{"id":2,"s":"b"},\n',
      'as lines with a byte order mark': '\ufeff{"id":1,"s":"a"}\n{"id":2,"s":"b"}\n',
      'as an array': '[{"id":1,"s":"a"},{"id":2,"s":"b"}]',
      'as a pretty array': '\ufeff[\r\n {\r\n  "id": 1,\r\n  "s": "a"\r\n },\r\n {"id": 2, "s": "b"}\r\n]\r\n',
      'as pages': '[{"id":1,"s":"a"}]\n[]\n[{"id":2,"s":"b"}]\n',
      'run together': '{"id":1,"s":"a"}{"id":2,"s":"b"}',
      'pretty-printed': '{\n  "id": 1,\n  "s": "a"\n}\n{\n  "id": 2,\n  "s": "b"\n}\n',
      'as a text sequence': '\x1e{"id":1,"s":"a"}\n\x1e{"id":2,"s":"b"}\n',
      'edited by hand': '// stock\n[{"id":1,"s":"a",}, /* new */\n{"id":2,"s":"\\u0062"},\n]',
      'in a code fence': '```json\n[{"id":1,"s":"a"},{"id":2,"s":"b"}]\n```\n',
      'with keys in other cases': '{"id":1,"s":"a"}\n{"ID":2,"S":"b"}\n',
    }),
  )('%s', async (_, content) => {
    const expected = ['id BIGINT|s VARCHAR', '1|a', '2|b'];
    expect(await read(content)).toEqual(expected);
    expect(await read(content, { piece_size: 1 }, { oneByOne: true })).toEqual(expected);
    expect(await harness.scanRows(await table(content), { columns: [], sql: 'SELECT count(*) n FROM scan' })).toEqual([
      { n: 2n },
    ]);
  });
});

async function column(values: string, options = {}) {
  const [heading, ...lines] = await read(
    values
      .split('|')
      .map((value) => `{"v":${value}}\n`)
      .join(''),
    options,
  );
  return `${heading?.slice(2)}: ${lines.join('|')}`;
}

test.each([
  ['1|null|0.25', 'DECIMAL(18,2): 1.00|∅|0.25'],
  ['18446744073709551615|123456789012345678901234', 'HUGEINT: 18446744073709551615|123456789012345678901234'],
  ['1234567890123456.78|1.1', 'DECIMAL(38,2): 1234567890123456.78|1.10'],
  ['9007199254740993|0.00001', 'DECIMAL(38,5): 9007199254740993.00000|0.00001'],
  ['0.30000000000000004|1e-7|NaN|-Infinity', 'DOUBLE: 0.30000000000000004|1e-07|nan|-inf'],
  ['1.10|"v1.10"|1e3', 'VARCHAR: 1.10|v1.10|1e3'],
  ['1e999|1', 'VARCHAR: 1e999|1'],
  ['501|"501"|true|0.123456789012345678901', 'VARCHAR: 501|501|true|0.123456789012345678901'],
  ['"007"|"true"|""|"\\ud83d\\ude00\t"', 'VARCHAR: 007|true||😀\t'],
  ['"2024-02-29"', 'DATE: 2024-02-29'],
  ['"2024-02-29 10:00:00"', 'TIMESTAMP: 2024-02-29 10:00:00'],
  ['"2024-02-29"|"2024-02-29T10:00:00Z"', 'VARCHAR: 2024-02-29|2024-02-29T10:00:00Z'],
  ['null', 'VARCHAR: ∅'],
  ['[]|[1,null]|[2.5]', 'DECIMAL(18,1)[]: []|[1.0, NULL]|[2.5]'],
  [
    '{"a":1}|{"A":2,"b":[{"c":true}]}|null',
    `STRUCT("a" BIGINT, "b" STRUCT("c" BOOLEAN)[]): {'a': 1, 'b': NULL}|{'a': 2, 'b': [{'c': true}]}|∅`,
  ],
  ['{"e":1,"E":2,"":3}', `STRUCT("e" BIGINT, "E_1" BIGINT, "column2" BIGINT): {'e': 1, 'E_1': 2, 'column2': 3}`],
  ['{"a":1}|[1]|"x"|2', 'JSON: {"a":1}|[1]|"x"|2'],
  ['{}', 'JSON: {}'],
])('%s is %s', async (values, expected) => expect(await column(values)).toBe(expected));

test.each<[string, object, string]>([
  ['{"a":1}|{"b":2.5}', { map_inference_threshold: 1 }, 'MAP(VARCHAR, DECIMAL(18,1)): {a=1.0}|{b=2.5}'],
  ['{"a":{"b":1}}', { maximum_depth: 2 }, `STRUCT("a" JSON): {'a': '{"b":1}'}`],
  ['"03/04/2024"', { dateformat: '%d/%m/%Y' }, 'DATE: 2024-04-03'],
  ['"2024-02-29T10:00:00Z"', { types: { v: 'timestamptz' } }, 'TIMESTAMP WITH TIME ZONE: 2024-02-29 10:00:00+00'],
  ['"7"|7.0', { columns: { V: 'int' } }, 'INTEGER: 7|7'],
  ['{"A":[1],"z":0}|null', { columns: { v: 'struct(a tinyint[])' } }, `STRUCT("a" TINYINT[]): {'a': [1]}|∅`],
  ['{"a":1}|null', { types: { v: 'map(varchar, int)' } }, 'MAP(VARCHAR, INTEGER): {a=1}|∅'],
  ['1|{"cut|2', { ignore_errors: true }, 'BIGINT: 1|2'],
])('%s with %j is %s', async (values, options, expected) => expect(await column(values, options)).toBe(expected));

test.each<[string | string[], string[]]>([
  ['{"a": 1,\n "b": [2]}', ['a BIGINT|b BIGINT[]', '1|[2]']],
  ['[1, 2]', ['json BIGINT', '1', '2']],
  ['[1,2]\n[3]\n', ['json BIGINT[]', '[1, 2]', '[3]']],
  ['{"a":1}\n"x"\n', ['json JSON', '{"a":1}', '"x"']],
  ['{"a":1}\nnull\n{}\n', ['a BIGINT', '1', '∅', '∅']],
  ['{"a\\"b":1,"it\'s":2,"__proto__":3}', [`a"b BIGINT|it's BIGINT|__proto__ BIGINT`, '1|2|3']],
  [
    ['{"a":1}', '[]', '[{"A":"x","b":2}]'],
    ['a VARCHAR|b BIGINT', '1|∅', 'x|2'],
  ],
])('reads %j', async (content, expected) => expect(await read(content)).toEqual(expected));

test('objects with very many keys are maps', async () => {
  const lines = Array.from({ length: 2500 }, (_, i) => `{"m":{"k${i}":{"n":${i}}}}\n`);
  const nested = await read(lines.join(''));
  expect([nested[0], nested.at(-1)]).toEqual(['m MAP(VARCHAR, STRUCT("n" BIGINT))', "{k2499={'n': 2499}}"]);
  const whole = await read(lines.map((_, i) => `{"k${i}":${i}}\n`).join(''));
  expect([whole[0], whole.at(-1)]).toEqual(['json MAP(VARCHAR, BIGINT)', '{k2499=2499}']);
});

test.each(['n', 'N'])('one large document is read in parts, with a last key of %s', async (key) => {
  const items = `${'{"n":1,"s":"some text"},'.repeat(40_000)}{"${key}":0.5}`;
  const found = await table(`{"e":1,"page":{"items":[${items}]},"E":2}`);
  const sql = 'SELECT e, E_1, len(page.items) count, page.items[-1] "last" FROM scan';
  expect(await harness.scanRows(found, { sql })).toEqual([
    { e: 1n, E_1: 2n, count: 40_001n, last: { n: '0.5', s: null } },
  ]);
  await expect(table(`{"e":1,"page":[${items}],"e":2}`)).rejects.toThrow('"e" comes twice');
});

test('deep values keep their content', async () => {
  const [, row] = await read(`${'{"a":'.repeat(400)}"end"${'}'.repeat(400)}`);
  expect(row).toContain(`${'{"a":'.repeat(376)}"end"`);
});

test.each<[string, object, RegExp]>([
  ['{"a":1}\n\n{"a":"x\n{"a":1}\n', {}, /part0.json', line 3: .*closing quote/],
  ['{"a":1}\n{"a":\n{"a":1}\n{"a":1}\n', {}, /line 2: .* on line 4/],
  ['[\n{"a":1},\n{"a":2}\n', {}, /line 4: .*end of the file/],
  ['[\n{"a":1}\n{"a":2}]', {}, /line 3: .*expected ','/],
  ["{'a': 1}", {}, /line 1: .*double quotes/],
  ['{"a":007}', {}, /line 1: .*007/],
  ['{"a":1}\n{"b":{"c":1,"c":2}}', {}, /line 2: .*"c" comes twice/],
  ['{"a":"\\ud83d"}', {}, /surrogate/],
  ['['.repeat(100_000), {}, /limit of 500 levels/],
  ['{"a":1.5}', { columns: { a: 'INT' } }, /"1.5" in column 'a' does not fit the type INTEGER/],
  ['{"a":[{"b":1.5}]}', { types: { a: 'STRUCT(b INT)[]' } }, /"1.5" in column 'a' does not fit/],
  ['{"a":1}', { types: { a: 'INT[]' } }, /column 'a' has values that do not fit/],
  ['{"a":1}', { format: 'array' }, /expected '\['/],
])('refuses %#', (content, options, message) => expect(read(content, { ...options })).rejects.toThrow(message));
