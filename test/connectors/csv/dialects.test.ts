import { describe, expect, test } from 'vitest';
import { useReader } from '../text/reading.ts';

const { read, harness } = useReader('csv');
const CLEAN = ['id BIGINT|name VARCHAR|qty BIGINT', '1|Ana|5', '2|Bo|7'];

describe('a table reads as the clean one', () => {
  test.each(
    Object.entries({
      'with semicolons and CRLF': 'id;name;qty\r\n1;Ana;5\r\n2;Bo;7\r\n',
      'with tabs and no last line end': 'id\tname\tqty\n1\tAna\t5\n2\tBo\t7',
      'with bars and CR': 'id|name|qty\r1|Ana|5\r2|Bo|7\r',
      'with mixed line ends': 'id,name,qty\r\n1,Ana,5\n2,Bo,7\r\n',
      'with CR CR LF': 'id,name,qty\r\r\n1,Ana,5\r\r\n2,Bo,7\r\r\n',
      'with a byte order mark and quotes': '\ufeff"id","name","qty"\n"1","Ana","5"\n"2","Bo","7"\n',
      'in apostrophes': "'id','name','qty'\n1,'Ana',5\n2,'Bo',7\n",
      'with a sep line': 'sep=;\nid;name;qty\n1;Ana;5\n2;Bo;7\n',
      'with spaces after commas': 'id, name, qty\n1, "Ana", 5\n   \n2, Bo, 7\n',
      'with spaces in the rows only': 'id,name,qty\n1, Ana, 5\n2, Bo, 7\n',
      'in aligned columns': 'id | name | qty\n 1 | Ana  |   5\n 2 | Bo   |   7\n',
      'with spaces after the names': 'id ,name ,qty \n1,Ana,5\n2,Bo,7\n',
      'with blank lines': '\n\nid,name,qty\n\n1,Ana,5\n\n2,Bo,7\n\n\n',
      'with rows of commas': 'id,name,qty\n1,Ana,5\n,,\n2,Bo,7\n,,\n',
      'with Ctrl-Z': 'id,name,qty\r\n1,Ana,5\r\n2,Bo,7\r\n\x1a',
      'with a comma after each row': 'id,name,qty\n1,Ana,5,\n2,Bo,7,\n',
      'with empty columns on the right': 'id,name,qty,,\n1,Ana,5,,\n2,Bo,7,,\n',
      'under a title': 'Stock, by person\n\nid,name,qty\n1,Ana,5\n2,Bo,7\n',
      'under padded titles': 'Stock;;\nBy Finance, Oslo;;\nid;name;qty\n1;Ana;5\n2;Bo;7\n',
      'under export details': 'Exported:,2024-01-01\nUser:,kim\nRows:,2\nid,name,qty\n1,Ana,5\n2,Bo,7\n',
      'under comments': '# one, two\n# three\n# four\n# five\nid,name,qty\n1,Ana,5\n2,Bo,7\n',
      'under group names': ',Person,\nid,name,qty\n1,Ana,5\n2,Bo,7\n',
      'with a row of units': 'id,name,qty\n,,kg\n1,Ana,5\n2,Bo,7\n',
      'with dashes for units': 'id,name,qty\n-,,-\n1,Ana,5\n2,Bo,7\n',
      'with an underlined header': 'id | name | qty\n---+------+----\n 1 | Ana  |   5\n 2 | Bo   |   7\n',
      'with formulas that guard values': 'id,name,qty\n="1",="Ana",5\n2,Bo,7\n',
      'in a code fence': '```csv\nid,name,qty\n1,Ana,5\n2,Bo,7\n```\n',
      'above its total': 'id,name,qty\n1,Ana,5\n2,Bo,7\nGrand total,,12\n',
      'above a note': 'id,name,qty\n1,Ana,5\n2,Bo,7\n,,\nSource: the ledger,,\n',
      'above a count': 'id|name|qty\n1|Ana|5\n2|Bo|7\n(2 rows)\n',
      'joined with cat': 'id,name,qty\n1,Ana,5\n\ufeffid,name,qty\n2,Bo,7\n',
    }),
  )('%s', async (_, content) => expect(await read(content)).toEqual(CLEAN));

  test.each<[string, object]>([
    ['id name qty\n1 Ana 5\n2 Bo 7\n', { delim: ' ' }],
    ['id::name::qty\n1::Ana::5\n2::Bo::7\n', { sep: '::' }],
    ['id\tname\tqty\n1\tAna\t5\n2\tBo\t7\n', { delim: '\\t' }],
    ['a,b,c\nx,y,z\nid,name,qty\n1,Ana,5\n2,Bo,7\n', { skip: 2 }],
    ['1,Ana,5\n2,Bo,7\n', { names: ['id', 'name', 'qty'] }],
    ['a,b,c\n1,Ana,5\n2,Bo,7\n', { columns: { id: 'bigint', name: 'text', qty: 'int8' } }],
    ['id,name,qty\n1,Ana,5\n%3,Cy,9\n2,Bo,7\n', { comment: '%' }],
    ['id,name,qty\n1,Ana,5\n2,Bo,7\nall,of,them\nend\n', { footer: 2 }],
    ['id,name,qty\n1,Ana,5\n3,C,y,9\n2,Bo,7\n4', { ignore_errors: true }],
    ['id,name,qty\n1, Ana ,5\n2,Bo,7\n', { trim: true }],
  ])('%j with %j', async (content, options) => expect(await read(content, { ...options })).toEqual(CLEAN));
});

test.each<[string, string, string[]]>([
  ['quoted line breaks', 'a,b\r\n1,"x\ny"\r\n2,"""q"",\r\n"\r\n', ['a BIGINT|b VARCHAR', '1|x\ny', '2|"q",\r\n']],
  ['backslash escapes', 'a,b\n1,"say \\"hi\\", Bo"\n', ['a BIGINT|b VARCHAR', '1|say "hi", Bo']],
  ['a backslash before a closing quote', 'a,b\n1,"C:\\"\n', ['a BIGINT|b VARCHAR', '1|C:\\']],
  ['quotes within a value', 'a,b\n1,5" disk\n2,"Big" Joe\n', ['a BIGINT|b VARCHAR', '1|5" disk', '2|"Big" Joe']],
  ['a TSV with a stray quote', 'a\tb\n1\t"x\n2\ty\n', ['a BIGINT|b VARCHAR', '1|"x', '2|y']],
  ['spaces that belong to a value', 'a,b\n1, x \n2,y\n', ['a BIGINT|b VARCHAR', '1| x ', '2|y']],
  [
    'empty text beside NULL',
    'a,b\n"",""\n1,""\n"",x\n2,\n3,"\\N"\n',
    ['a BIGINT|b VARCHAR', '∅|', '1|', '∅|x', '2|∅', '3|\\N'],
  ],
  ['empty text in a tidy file', 'a,b\n1,""\n"",x\n2,\n', ['a BIGINT|b VARCHAR', '1|', '∅|x', '2|∅']],
  ['a first row of a lone space', 'a\n" "\nx\n', ['a VARCHAR', ' ', 'x']],
  ['NULL where all is quoted', '"a","b"\n"1",""\n', ['a BIGINT|b VARCHAR', '1|∅']],
  ['no header and a last column of NULL', '1,\\N\n2,\\N\n', ['column0 BIGINT|column1 VARCHAR', '1|∅', '2|∅']],
  ['a NUL in a value', 'a,b\n1,x\0\n', ['a BIGINT|b VARCHAR', '1|x\0']],
  ['no header', '1,Ana\n2,Bo\n', ['column0 BIGINT|column1 VARCHAR', '1|Ana', '2|Bo']],
  ['no header and a last bar', '1|Ana|\n2|Bo|\n', ['column0 BIGINT|column1 VARCHAR', '1|Ana', '2|Bo']],
  ['no header and decimal commas', '1;2,5\n2;3,5\n', ['column0 BIGINT|column1 DECIMAL(18,1)', '1|2.5', '2|3.5']],
  [
    'no header and a code in the first row',
    'X1,5\n2,6\n3,7\n',
    ['column0 VARCHAR|column1 BIGINT', 'X1|5', '2|6', '3|7'],
  ],
  ['years as names', 'land,2023,2024\nNO,5,6\n', ['land VARCHAR|2023 BIGINT|2024 BIGINT', 'NO|5|6']],
  ['years over large numbers', 'land,1960,1961\nNO,,5460\n', ['land VARCHAR|1960 VARCHAR|1961 BIGINT', 'NO|∅|5460']],
  ['positions as names', '0,1,2\n0.5,7,9\n', ['0 DECIMAL(18,1)|1 BIGINT|2 BIGINT', '0.5|7|9']],
  ['a sparse last row', 'a,b\nAna,1\n\nBo Lund,\n', ['a VARCHAR|b BIGINT', 'Ana|1', 'Bo Lund|∅']],
  ['a last row that starts with #', 'a,b\n#1,4\n\n#3,\n', ['a VARCHAR|b BIGINT', '#1|4', '#3|∅']],
  ['a total of many digits', 'a,b\nx,10.25\ny,3.5\nTotal,13.75\n', ['a VARCHAR|b DECIMAL(18,2)', 'x|10.25', 'y|3.50']],
  ['a first row of dollars', 'a,b\n$5,$6\n$1,$2\n$3,$4\n', ['a BIGINT|b BIGINT', '5|6', '1|2', '3|4']],
  ['a first row of debts', 'a,b\n(5),(6)\n1,2\n3,4\n', ['a BIGINT|b BIGINT', '-5|-6', '1|2', '3|4']],
  ['one column that starts with dashes', 'sign\n--\n++\n', ['sign VARCHAR', '--', '++']],
  ['a blank first name', ',x\n0,a\n1,b\n', ['column0 BIGINT|x VARCHAR', '0|a', '1|b']],
  ['repeated names', 'a,A,a_1\n1,2,3\n', ['a BIGINT|A_2 BIGINT|a_1 BIGINT', '1|2|3']],
  ['a name with a line break', '"a\nb",c\n1,2\n', ['a\nb BIGINT|c BIGINT', '1|2']],
  ['only a header', 'a,b\n', ['a VARCHAR|b VARCHAR']],
  ['one column', 'note\nx\n\n""\npaid; thanks\na, b\n', ['note VARCHAR', 'x', '∅', 'paid; thanks', 'a, b']],
  ['one column of decimal commas', 'sum\n1,5\n2,25\n', ['sum DECIMAL(18,2)', '1.50', '2.25']],
  ['a row named Total among others', 'a,b\nTotal,1\nShell,2\n', ['a VARCHAR|b BIGINT', 'Total|1', 'Shell|2']],
  [
    "Hive's text",
    'a\x01"x\x01\n\\N\x01\x017\nc\n',
    ['column0 VARCHAR|column1 VARCHAR|column2 BIGINT', 'a|"x|∅', '∅||7', 'c|∅|∅'],
  ],
])('reads %s', async (_, content, expected) => expect(await read(content)).toEqual(expected));

test.each<[string, string | string[], RegExp]>([
  ['an extra field', 'a,b\n1,"x\ny"\n\n2,y,z\n3,z\n', /part0.csv', line 5: it has 3 fields/],
  ['a cut-off row', 'T\n\na,b,c\r\n1,x,2\r\n2,y', /line 5: it has 2 fields.*null_padding/],
  ['an open quote', 'a,b\n1,x\n2,"y\n3,z\n', /line 3: a quote is opened/],
  ['unquoted commas under one name', 'name\nSmith, J\nLund, K\n', /line 2: it has 2 fields/],
  ['a total that does not add up', 'a,b\nx,1\ny,2\nTotal,9\n', /line 4.*footer => 1/],
  ['a total that may add up by chance', 'a,b\nShell,100\nBP,200\nTotal,300\n', /line 4.*footer => 0/],
  ['a total of one row', 'a,b\nShell,1234.56\nTotal,1234.56\n', /line 3.*may be a total/],
  ['a total in only one column', 'a,b,c\nShell,1203,7\nBP,14,9\nTotal,1217,8\n', /line 4.*may be a total/],
  ['a long name below a gap', 'a,b\nAna,1\n\nMaria de la Cruz Lopez,\n', /line 4.*may be a note/],
  ['a short row below a gap', 'a,b\nAna,1\n\nBo Li\n', /line 4.*may be a note/],
  ['sparse rows above a gap', 'a,b,\nAna,x,\n\nBo,y,late\nCy,z,late\n', /line 1: .*skip => 0 or skip => 3/],
  ['a header in only some files', ['a,b\n1,2\n', '3,4\n'], /part0.*part1.*header => true/],
  ['first rows with nothing in common', ['Ana,Oslo\nBo,Rome\n', 'Cy,Lyon\nDi,Bern\n'], /part1.*none of its names/],
  ['two header rows', 'When,Sum\nday,total\n2024-01-01,1\n2024-01-02,2\n', /line 2: .*skip => 1/],
  ['a cut-off row with no header', '1,a\n2,b\n3', /line 3: it has 1 field,/],
  ['two tables', 'a,b\nx,2\ny,4\n\nc,d,e\n5,6,7\n8,9,10\n1,2,3\n', /line 1: .*line 5.*skip => 0 or skip => 4/],
  ['too many columns', `${'a,'.repeat(20_000)}a\n`, /20001 columns/],
])('refuses %s', (_, content, message) => expect(read(content)).rejects.toThrow(message));

test("a file named as Hive's are has no header", async () => {
  const table = await harness.files(harness.write('hive/000000_0', 'Ana\nBo\n'));
  expect(await harness.scanRows(table)).toEqual([{ column0: 'Ana' }, { column0: 'Bo' }]);
});

test('reads a large file whose quoted lines look like records', async () => {
  const table = await harness.files(
    harness.write('nested.csv', `id,t\n${`1,"${'5,x\n'.repeat(100)}6,y"\n`.repeat(50_000)}`),
  );
  const sql = 'SELECT sum(id)::INT n, min(length(t))::INT shortest FROM scan';
  expect(await harness.scanRows(table, { sql })).toEqual([{ n: 50_000, shortest: 403 }]);
});

test('pads short rows on request', async () => {
  expect(await read('a,b\n1\n2,x\n', { null_padding: true })).toEqual(['a BIGINT|b VARCHAR', '1|∅', '2|x']);
});

test('matches columns by name across dialects', async () => {
  const files = ['id,price\n1,30\n', 'Price;ID;tag\n2,5;2;x\n', 'id,late\n', 'id,price\n007,1\n'];
  expect(await read(files)).toEqual([
    'id VARCHAR|price DECIMAL(18,1)|tag VARCHAR|late VARCHAR',
    ...['1|30.0|∅|∅', '2|2.5|x|∅', '007|1.0|∅|∅'],
  ]);
});

test.each(['SKU-001|SKU-27', '10.0.0.1|10.0.0.22', '+47 123 45 678|+47 223 45 678', '3f2504e0-4f89|aa2504e0-11d3'])(
  'a first row that is shaped like the next is data: %s',
  async (values) => {
    const [first, second] = values.split('|');
    expect((await read(`${first},open\n${second},closed\n`)).slice(1)).toEqual([`${first}|open`, `${second}|closed`]);
  },
);

test.each([
  ['region,amount\nAll regions,5451\nEast,1201\nWest,4250\n', /line 2: .*may be a total/],
  ['name,score\nAnn,70\nBo,80\nCy,93\nAverage,81\n', /line 5: .*may be a total/],
  ['remarks,qty\nok,5\nNote: fragile,\n', /line 3: .*may be a note/],
  ['id,code\n1,250.0\n2,250.00\n3,401.9\n', /one amount or two labels/],
  ['Period,Q1 2024,\n101,7:53,5\n102,15:13,9\n', /line 1: .*may be the start of the table/],
])('%j has two readings', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
