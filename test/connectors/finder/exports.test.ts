import { expect, test } from 'vitest';
import { workbook } from '../excel/workbooks.ts';
import { useHarness } from '../harness.ts';

// Files in the shapes that well-known programs save. A slash ends a line.
const harness = useHarness();

let count = 0;
async function read(lines: string, options: object = {}): Promise<string> {
  const table = await harness.files(harness.write(`${count++}.csv`, `${lines.replaceAll(' / ', '\n')}\n`), {
    ...options,
  });
  const rows = await harness.scanRows(table, { sql: 'SELECT COLUMNS(*)::VARCHAR FROM scan' });
  const names = table.columns.map(({ name }) => name);
  return [names, ...rows.map((row) => names.map((name) => row[name]))].join(' / ');
}

test.each([
  [
    'details above the header',
    'Data Source,Indicators /  / Last Updated Date,2024-03-28 /  / Country,1960,1961 / Aruba,546,558',
    'Country,1960,1961 / Aruba,546,558',
  ],
  [
    "a bank's details",
    'Compte courant;12345678 / Solde au 31/01/2024;12,56 € /  / Date;Libellé;Débit / 25/01/2024;Carte;12,50',
    'Date,Libellé,Débit / 2024-01-25,Carte,12.50',
  ],
  [
    'a total on top',
    'ad,views,cost / ,15123,420.55 / A,10000,300.50 / B,5123,120.05',
    'ad,views,cost / A,10000,300.50 / B,5123,120.05',
  ],
  [
    'a German pivot table',
    'r;p;x / Ost;a;101 / Ost;b;202 / Ost Ergebnis;;303 / West;c;55 / West Ergebnis;;55 / Gesamtergebnis;;358',
    'r,p,x / Ost,a,101 / Ost,b,202 / West,c,55',
  ],
  [
    'totals of groups that have headings',
    'who,num,sum / Ann,, / ,7,120 / ,8,31 / Total for Ann,,151 / Bo,, / ,9,55 / Total for Bo,,55',
    'who,num,sum / Ann,, / ,7,120 / ,8,31 / Bo,, / ,9,55',
  ],
  [
    'no sparse row below a gap',
    'ref,n,why / a,4,late / b,5,ok /  / c,,late / d,6,ok',
    'ref,n,why / a,4,late / b,5,ok / c,,late / d,6,ok',
  ],
  ['page numbers', 'item,n / a,1 / Page 1 of 2, / b,2 / Page 2 of 2,', 'item,n / a,1 / b,2'],
  [
    'no remark',
    'why,city / ok,Ely / see the note below for details, / Note: fragile, / late,Hull',
    'why,city / ok,Ely / see the note below for details, / Note: fragile, / late,Hull',
  ],
  ['a heading of notes', 'item,n / a,4 / b,5 /  / Notes, / All figures are rounded.,', 'item,n / a,4 / b,5'],
  ['a comment above a header with a hash', '# v2 / #chrom,pos / chr1,100', '#chrom,pos / chr1,100'],
  [
    'no last remark',
    'why,n / ok,4 / see the note below for details,',
    'why,n / ok,4 / see the note below for details,',
  ],
  ['no word among few numbers', 'name,size / Ann,L / Bo,38', 'name,size / Ann,L / Bo,38'],
  ["none of R's row names", 'mpg\tcyl / Mazda\t21\t6 / Fiat\t32\t4', 'column0,mpg,cyl / Mazda,21,6 / Fiat,32,4'],
  ["none of R's row numbers", '"a","b" / "1","x",2 / "2","y",4', 'column0,a,b / 1,x,2 / 2,y,4'],
  [
    "SAP's subtotals",
    'plant,mat,n / 1000,A,101 / 1000,B,202 / * 1000,,303 / 2000,A,55 / 2000,B,7 / * 2000,,62',
    'plant,mat,n / 1000,A,101 / 1000,B,202 / 2000,A,55 / 2000,B,7',
  ],
  ['notes under a rule', 'land;n / A;4 / B;5 / __________ / © Amt, 2024 / Stand: 25.03.2024', 'land,n / A,4 / B,5'],
  ['no row of a series of pandas', ',0 / a,5 / b,6', 'column0,0 / a,5 / b,6'],
  ["no column of R's between spaces", '"x" "y" / "1" 2.5 "a b" / "2" 5.5 "c"', 'column0,x,y / 1,2.5,a b / 2,5.5,c'],
  ["no column of NumPy's", '1.5e+00 2.0e+00 / 3.0e+00 4.0e+00', 'column0,column1 / 1.5,2.0 / 3.0,4.0'],
  ['no part of a value that has spaces', 'phone number / 555 1234 / 555 9876', 'phone number / 555 1234 / 555 9876'],
  ['nothing', 'firm,n / Acme,1 / Confidential Records,', 'firm,n / Acme,1 / Confidential Records,'],
])('leaves out %s', async (_, saved, table) => expect(await read(saved)).toBe(table));

test.each([
  'id,true,pred / a,cat,dog / b,dog,dog',
  'Employee,2024-01-01,2024-01-02 / Ann,early,late / Bo,off,early',
  'DATE,SP500 / 2024-01-02,4742.83 / 2024-01-03,4704.81',
  'from,to / Ann,Bo / Cy,Di',
  'attendee,seat / Ann, / Bo,aisle / Cy, / Di,',
  'fund,5%,95% / a,1.5,3.5 / b,1.2,7.5',
])('finds the header of %s', async (saved) => {
  const table = await harness.files(harness.write(`${count++}.csv`, saved.replaceAll(' / ', '\n')), {});
  expect(table.columns.map(({ name }) => name).join()).toBe(saved.split(' / ')[0]);
});

test.each([
  ['title,year / Heat,1995 / Up,2009 / Mission: Impossible,', 'footer => 0', { footer: 0 }, 3],
  ['area,pop / A,100 / B,200 /  / 1) Provisional, / 2) Estimate,', 'footer => 2', { footer: 2 }, 2],
  [
    'date,payee,sum / 2024-01-01,Ann,12345.67 / 2024-01-02,Bo,20000.01 / 2024-01-03,Sweep,32345.68',
    'skip_totals => false',
    { skip_totals: false },
    3,
  ],
  [
    'area,sex,n / E,F,120 / E,M,131 / E,All,251 / W,F,520 / W,M,231 / W,All,751',
    'skip_totals => false',
    { skip_totals: false },
    6,
  ],
  ['video,title,views / Total,,1510 / a1,One,1000 / b2,Two,500', 'skip_totals => true', { skip_totals: true }, 2],
  [
    'page,views,time,rate / a,1200,00:01:10,45% / b,300,00:00:30,50% / c,25,00:02:30,10% / ,1525,00:01:03,46%',
    'skip_totals => true',
    { skip_totals: true },
    3,
  ],
  [
    'site,day,flow / 15s,20d,14n / A,2024-03-25,12000 / A,2024-03-26,11000',
    'skip => 2, header => false',
    { skip: 2, header: false },
    2,
  ],
  ['plant,n / 1000,10 / 1000,20 / 2000,5 / 2000,7 / **,42', 'skip_totals => true', { skip_totals: true }, 4],
  ['ad,clicks / A,1200 / B,15 / Total: Account,1250', 'footer => 1', { footer: 1 }, 2],
  ['item,price,sum / a,10,20 / b,80,80 / ,Subtotal,100 / ,VAT,25 / ,Total,125', 'footer => 2', { footer: 2 }, 2],
  ['item,n / a,40 / b,15 / TRAILER,2', 'footer => 1', { footer: 1 }, 2],
  ['en,es / house,casa / is,es / dog,perro', 'header => true', { header: true }, 3],
  ['Budget / Draft / ref,ware / A-1,bolt / K-6,nut / A-2,tea', 'skip => 2', { skip: 2 }, 3],
  ['buyer,n / Ida,31 / Ola,9 / Total for the year,40', 'footer => 1', { footer: 1 }, 2],
  ['fit,36,38,40 / a,1,2,3 / b,4,5,9', 'header => true', { header: true }, 2],
  [
    'Price,Close,Volume / Ticker,AAPL,AAPL / Date,, / 2024-01-02,185.5,8200 / 2024-01-03,99.2,58000',
    'skip => 3, header => false',
    { skip: 3, header: false },
    2,
  ],
  [
    'ID,Colours,,Age / ,Red,Blue,Response / 101,Red,,9 / 102,,Blue,35',
    'skip => 2, header => false',
    { skip: 2, header: false },
    2,
  ],
  [
    'TOA5,st1,123 / TIMESTAMP,RECORD,Temp / TS,RN,Deg C / 2024-01-01 10:00:00,0,9.5 / 2024-01-01 10:10:00,1,10.5',
    'skip => 3, header => false',
    { skip: 3, header: false },
    2,
  ],
  [
    'Title,CPI / CDID,D7BT / PreUnit, / Release date,17-04-2024 / Important notes, / 1988,49.6 / 1989,52.2 / 1988 Q1,48.6',
    'skip => 5, header => false',
    { skip: 5, header: false },
    3,
  ],
  [
    'Station,Oslo / Height,94 / 2020-01-01,4.5 / 2020-01-02,5.5',
    'skip => 2, header => false',
    { skip: 2, header: false },
    2,
  ],
  [
    ',sales,sales / ,sum,mean / region,, / East,10,5 / West,4,2',
    'skip => 3, header => false',
    { skip: 3, header: false },
    2,
  ],
  ['city,temp / text,Celsius / Oslo,4 / Rome,12', 'skip => 2, header => false', { skip: 2, header: false }, 2],
  ['Station,Rain / ,mm a day / Oslo,4 / Rome,12', 'skip => 2, header => false', { skip: 2, header: false }, 2],
  ['why,n / ok,4 / Note: fragile, /  / * provisional,', 'footer => 1 to read it as data', { footer: 1 }, 2],
  ['31,7% / 42,3%', "delim => ';'", { delim: ';' }, 2],
  ['22,80 / 24,56', "delim => ';'", { delim: ';' }, 2],
  ['site,lead / name2,ppm / Oslo,4 / Rome,12', 'skip => 2, header => false', { skip: 2, header: false }, 2],
  ['site,depth / -,fathoms / Oslo,4 / Rome,12', 'skip => 2, header => false', { skip: 2, header: false }, 2],
  ['Probe,Tiefe / Kennung,Faden / S1,4 / S2,12', 'skip => 2, header => false', { skip: 2, header: false }, 2],
  ['22,80 / 5,02 / 24,56', "delim => ';'", { delim: ';' }, 3],
  ['Sales by region / ACME Ltd / 1,57 / 2,4', 'skip => 2', { skip: 2 }, 2],
])('refuses %s, and %s reads it', async (saved, advice, options, rows) => {
  await expect(read(saved)).rejects.toThrow(advice);
  expect((await read(saved, options)).split(' / ')).toHaveLength(1 + rows);
});

test('takes no unquoted comma for the names of rows', async () => {
  await expect(read('id,price / 1,4,50 / 2,3,20')).rejects.toThrow('line 2: it has 3 fields');
});

test('leaves out the total of a large file whose label only starts as one', async () => {
  const rows = Array.from({ length: 40_000 }, (_, row) => `item ${row},7`);
  const table = await harness.files(
    harness.write('large.csv', ['item,n', ...rows, 'Total sales,280000'].join('\n')),
    {},
  );
  expect(await harness.scanRows(table, { sql: 'SELECT count(*) AS n FROM scan' })).toEqual([{ n: 40_000n }]);
});

test('keeps section 1.10, typed as text among the numbers of a sheet, apart from 1.1', async () => {
  const table = await harness.files(
    harness.write('sections.xlsx', workbook([['section'], [1.1], [1.9], ['1.10']])),
    {},
  );
  const rows = await harness.scanRows(table, { sql: 'SELECT section FROM scan' });
  expect(rows.map(({ section }) => section)).toEqual(['1.1', '1.9', '1.10']);
});

const PIVOT = 'Row Labels,n / North,30 / a,10 / b,20 / South,12 / a,5 / b,7 / Grand Total,42';

test.each([{}, { footer: 1 }, { skip_totals: true }])(
  'leaves out the subtotals of a pivot table with %j',
  async (options) => {
    expect(await read(PIVOT, options)).toBe('Row Labels,n / a,10 / b,20 / a,5 / b,7');
  },
);

// A row that starts with ! is a total.
const unmarked = (lines: string) => lines.replaceAll('!', '');
const dataOf = (lines: string) => lines.replace(/ \/ ![^/]*[^/ ]/g, '');

test.each([
  'k,n / !EU,1368 / !DE,1123 / a,1000 / b,123 / !FR,245 / a,245 / !US,77 / !TX,77 / a,70 / b,7 / c,0 / !Grand Total,1445',
  'k,q1,q2,all / !N,31,,31 / a,11,,11 / b,20,,20 / !S,5,47,52 / a,5,,5 / b,,47,47 / !Grand Total,36,47,83',
  'k,n / !North,30412 / a,10301 / b,20110 / !South,12785 / a,5444 / b,7341 / !Grand Total,43196',
  'k,n / !North,3041 / a,1030 / b,2011 / Closed,55 / !South,1278 / a,544 / b,734 / !Whole firm,4374',
  'k,n / a,1 / b,2 / !,3 / c,4 / d,8 / !,12',
  'k,n / a,1 / b,2 / !,3 / c,4 / !Grand Total,7',
  'r,p,n / E,a,101 / E,b,202 / !E,,303 / W,a,55 / !W,,55 / !,,358',
  'r,p,n / !NULL,NULL,365 / E,a,101 / W,a,55 / E,b,202 / W,b,7 / !E,NULL,303 / !W,NULL,62 / !NULL,a,156 / !NULL,b,209',
  'y,m,n / 2023,1,101 / 2023,2,202 / !2023,,303 / 2024,1,55 / 2024,2,7 / !2024,,62 / !,,365',
  'k,year,n / A,2023,41 / A,2024,43 / !World,2023,52 / !World,2024,55 / Z,2023,11 / Z,2024,12',
])('leaves out the totals that only sums show in %s', async (lines) => {
  expect(await read(unmarked(lines))).toBe(dataOf(lines));
});

test.each([
  'k,n / !North,3 / a,1 / b,2 / !South,2 / a,2 / !Grand Total,5',
  'k,n,most / !N,31,9 / a,11,9 / b,20,4 / !S,52,8 / a,5,8 / b,47,3 / !Grand Total,83,9',
  'k,n / a,1 / b,2 / !,3 / c,4 / d,5 / !,9',
  'r,p,n / E,a,1 / E,b,2 / !E,,3 / W,a,4 / !W,,4 / !,,7',
  'k,n / !Earth,7317 / !Asia,4123 / a,4000 / b,123 / !Africa,3194 / c,3100 / d,94',
  'k,code,n / !World,WLD,8100 / China,CHN,1400 / India,IND,1450 / Rest,RST,5250',
  'k,n / !World,800 / Asia,470 / Africa,140 / Others,190',
  'k,n / !Europe,742 / East,290 / West,196 / Rest,256',
])('refuses %s, and skip_totals settles it', async (lines) => {
  await expect(read(unmarked(lines))).rejects.toThrow('Pass skip_totals => true');
  expect(await read(unmarked(lines), { skip_totals: true })).toBe(dataOf(lines));
  expect(await read(unmarked(lines), { skip_totals: false })).toBe(unmarked(lines));
});

test.each([
  'item,price / a,12.50 / b,7.49 / c,19.99',
  'item,price / a,4.99 / b,5.00 / c,10.00 / d,19.99',
  'n / 1 / 1 / 2 / 3 / 5 / 8 / 13 / 21 / 34 / 55 / 89 / 144 / 233 / 377 / 610 / 987 / 1597 / 2584',
  'k,n / a,10 / b,5 / c,3 / d,2',
  'k,n / a,1 / b,2 / c,3 / d,1 / e,2 / f,3 / g,1 / h,2 / i,3',
  'pack,price / a1,12.37 / a2,24.74 / a3,37.11 / b1,41.13 / b2,82.26 / b3,123.39',
  'r,p,n / E,a,1 / E,b,2 / E,,3 / W,a,4',
  'firm,n / a,120 / b,310 / c,205 / d,99 / Total,300 / e,41',
  'word,n / Hello,4 / World,7 / Bye,2',
])('takes no chance sum in %s for a total', async (lines) => expect(await read(lines)).toBe(lines));

test('finds the subtotals of a long pivot table, and of a rollup, that end in no label', async () => {
  const groups = Array.from({ length: 200 }, (_, at) => [1000 + 7 * at, 31 + at]);
  const pivot = groups.map(([a, b], at) => `!G${at},${a + b} / a,${a} / b,${b}`);
  const rollup = groups.map(([a, b], at) => `G${at},a,${a} / G${at},b,${b} / !G${at},NULL,${a + b}`);
  const [headed, rolled] = [['k,n', ...pivot].join(' / '), ['k,p,n', ...rollup].join(' / ')];
  await expect(read(unmarked(headed))).rejects.toThrow('Pass skip_totals => true');
  expect(await read(unmarked(headed), { skip_totals: true })).toBe(dataOf(headed));
  expect(await read(unmarked(rolled))).toBe(dataOf(rolled));
});

test.each([
  'Row Labels,most / N,20 / a,10 / b,20 / S,7 / a,7 / Grand Total,20',
  'Region,Average of n / N,15.5 / a,10 / b,21 / S,7 / a,7 / Grand Total,12.67',
  'Region,Mean / N,15.25 / a,10.25 / b,20.25 / S,7.75 / a,7.25 / b,8.25 / Grand Total,11.5',
  'k,n / EU,1368 / DE,1123 / a,1000 / b,123 / FR,245 / US,770 / TX,707 / a,700 / b,7 / NY,63 / Grand Total,2138',
])('offers no option that would leave subtotals in %s', async (lines) => {
  const { message } = await read(lines).catch((error) => error);
  expect(message.match(/\w+ => \w+/g)).toEqual(['skip_totals => false']);
  expect(message).toContain('with WHERE');
  await expect(read(lines, { footer: 1 })).rejects.toThrow('with WHERE');
  expect((await read(lines, { skip_totals: false })).split(' / ')).toHaveLength(lines.split(' / ').length);
});

test.each([
  'Row Labels,Average of n / East,15 / North,21 / West,7 / Grand Total,12',
  'Row Labels,Average of n / Jan,15.25 / Feb,21.75 / Mar,8.75 / Grand Total,15.25',
  'Row Labels,n / West,15 / North,21 / East,7 / Grand Total,43',
])('takes a footer off the pivot table of one level %s', async (lines) => {
  expect(await read(lines, { footer: 1 })).toBe(lines.replace(/ \/ Grand.*/, ''));
});

test.each([
  'ref,account,sum / V1,Rent,120.51 / V2,Fuel,33.17 / V3,Kasse,153.68 / V4,Post,7.32 / V5,Rent,900.11 / V6,Kasse,907.43',
  'account,side,sum / Rent,Wn,120.51 / Fuel,Wn,33.17 / Kasa,Ma,153.68 / Post,Wn,7.32 / Rent,Wn,900.11 / Kasa,Ma,907.43',
  'text,sum,rest / a,120.51,130.51 / b,33.17,163.68 / Sweep,153.68,10.00 / c,7.32,17.32 / d,900.11,917.43 / Sweep,907.43,10.00',
])('tells the journal %s by its structure', async (lines) => expect(await read(lines)).toBe(lines));

test.each([
  'name,level,n / Asia,continent,15368 / China,country,12051 / Laos,country,3317 / Africa,continent,90743 / Chad,country,732 / Mali,country,90011',
  'code,name,n / A1,North,15368 / A11,Ely,12051 / A12,Hull,3317 / A2,South,90743 / A21,Bath,732 / A22,Rye,90011',
  'day,text,n / 2024-01-05,a,12051 / 2024-01-09,b,3317 / 2024-01-31,Month,15368 / 2024-02-03,c,732 / 2024-02-04,d,90011 / 2024-02-29,Month,90743',
])('takes %s for no journal', async (lines) => expect(read(lines)).rejects.toThrow('skip_totals => true'));

test('keeps a last row that matches a sum by chance, if a total counts it', async () => {
  const lines = 'k,net,rate,n / a,7706.95,0.344,3683 / b,4009.87,0.125,12 / c,1.25,0.125,4395 / NA,,0.590,4731';
  expect(await read(`${lines} / Grand Total,11718.07,,12821`)).toBe(await read(lines, { footer: 0 }));
});

test("takes the name of a data frame's index under a merged group for no row", async () => {
  const rows = [[null, 'sales'], [null, 'sum', 'max'], ['region'], ['N', 3.5, 2], ['S', 7, 4]];
  await expect(harness.files(harness.write('groups.xlsx', workbook(rows)), {})).rejects.toThrow('skip => 3');
});
