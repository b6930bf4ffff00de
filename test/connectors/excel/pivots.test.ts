import { expect, test } from 'vitest';
import { useHarness } from '../harness.ts';
import { lines, SHEET_PART, textCell, workbook, xlsxParts, zip } from './workbooks.ts';

const harness = useHarness();

/** Rows are separated by `/` and cells by commas. A space before a label indents it. */
function sheet(text: string, more: Record<string, string> = {}) {
  const cell = (value: string) =>
    /^[\d.]+$/.test(value)
      ? `<c><v>${value}</v></c>`
      : textCell(value.trim()).replace('<c ', value.startsWith(' ') ? '<c s="1" ' : '<c ');
  const parts = xlsxParts(text.split('/').map((row) => row.split(',').map(cell).join('')));
  const relation = (type: string, target: string) =>
    `<Relationships><Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;
  return zip({
    ...parts,
    'xl/workbook.xml': parts['xl/workbook.xml'].replace('sheetId', 'r:id="r1" sheetId'),
    'xl/_rels/workbook.xml.rels': relation('worksheet', SHEET_PART.slice('xl/'.length)),
    'xl/worksheets/_rels/sheet1.xml.rels': relation('pivotTable', '../pivotTables/pivotTable1.xml'),
    'xl/styles.xml': parts['xl/styles.xml'].replace(
      '<xf numFmtId="31"/>',
      '<xf numFmtId="0"><alignment indent="1"/></xf>',
    ),
    ...more,
  });
}

const pivot = (ref: string, items: string) => ({
  'xl/pivotTables/pivotTable1.xml': `<pivotTableDefinition><location ref="${ref}" firstHeaderRow="1" firstDataRow="1" firstDataCol="1"/><rowItems>${items}<i t="grand"><x/></i></rowItems></pivotTableDefinition>`,
});
const rowsOf = async (book: Buffer, options = {}) => (await lines(harness, book, options)).slice(1).join('/');

test.each([{}, { footer: 1 }])('a pivot table says which rows are totals, with %j', async (options) => {
  const items =
    '<i><x/></i><i r="1"><x/></i><i r="1"><x v="1"/></i><i><x v="1"/></i><i><x v="2"/></i><i r="1"><x/></i>';
  const book = sheet('Where,Mean/N,14/a,10/b,20/Collapsed,9/S,7/a,7/Everything,12', pivot('A1:B8', items));
  expect(await rowsOf(book, options)).toBe('a|10/b|20/Collapsed|9/a|7');
});

test('a pivot table in tabular form has its subtotals below, and its other rows are data', async () => {
  const items = '<i><x/><x/></i><i r="1"><x v="1"/></i><i t="default"><x/></i>';
  const book = sheet('Where,What,Most/N,a,10/N,Subtotal,20/N Max,,20/Everything,,20', pivot('A1:C5', items));
  expect(await rowsOf(book)).toBe('N|a|10/N|Subtotal|20');
});

test('rows beside a pivot table are kept', async () => {
  const book = sheet('id,n,Where,Most/x,5,N,9/y,6,S,4/z,8,Both,9', pivot('C1:D4', '<i><x/></i><i><x v="1"/></i>'));
  expect(await rowsOf(book)).toBe('x|5|N|9/y|6|S|4/z|8|Both|9');
});

test.each([
  ['small sums', 'k,n/N,3/ a,1/ b,2/S,0/ a,0/W,9/ a,4/ b,5', 'a|1/b|2/a|0/a|4/b|5'],
  ['averages', 'Row Labels,Average of n/N,14/ a,10/ b,20/S,7/ a,7/Grand Total,12', undefined],
  ['no amounts of their own', 'name,pay/Ann,900/ Bo,500/ Cy,450/Di,800/ Ed,300', 'Ann|900/Bo|500/Cy|450/Di|800/Ed|300'],
])('indents show %s', async (_, text, rows) => {
  expect(await rowsOf(sheet(text), rows ? {} : { footer: 1 })).toBe(rows ?? 'a|10/b|20/a|7');
});

test('an outline shows the totals below its groups', async () => {
  const rows = [
    ['k', 'n'],
    ['a', 1],
    ['b', 2],
    ['N', 3],
    ['a', 4],
    ['b', 7],
    ['S', 11],
  ];
  expect(await rowsOf(workbook(rows, { levels: [0, 1, 1, 0, 1, 1, 0] }))).toBe('a|1/b|2/a|4/b|7');
});
