import { groupBy, sumBy } from '../../../base/index.ts';
import { formatted, workbook } from '../excel/workbooks.ts';

// Makes a table whose values are known, and saves it as people do.

class Dice {
  #state: number;
  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  }
  next() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (Math.imul(this.#state, 0x85ebca6b) >>> 0) / 2 ** 32;
  }
  int = (least: number, most: number) => least + Math.floor(this.next() * (most - least + 1));
  chance = (share: number) => this.next() < share;
  pick = <T>(choices: readonly T[]) => choices[this.int(0, choices.length - 1)];
}

const LOCALES = [
  { delimiter: ',', mark: '.', groups: ',', money: '$#', day: 'm/d/y', hasHalfDays: true },
  { delimiter: ',', mark: '.', groups: ',', money: '£#', day: 'd/m/y' },
  { delimiter: ';', mark: ',', groups: '.', money: '# €', day: 'd.m.y' },
  { delimiter: ';', mark: ',', groups: '\u00a0', money: 'kr #', day: 'y-m-d' },
  { delimiter: '\t', mark: '.', groups: "'", money: 'CHF #', day: 'd.m.y' },
];
const PROGRAM = { delimiter: ',', mark: '.', groups: '', money: '#', day: 'y-m-d' };
type Locale = typeof PROGRAM & { hasHalfDays?: boolean };

/** A value as the engine must give it, as a text file spells it, and as a sheet stores it. */
interface Cell {
  value: string | number | null;
  text: string;
  stored?: unknown;
}

const split = (text: string) => text.split(', ');
const word = (text: string): Cell => ({ value: text, text });
const EMPTY: Cell = { value: null, text: '' };
const two = (number: number) => String(number).padStart(2, '0');

function spell(amount: number, scale: number, { mark, groups }: Locale, isGrouped: boolean) {
  const [whole, fraction] = Math.abs(amount).toFixed(scale).split('.');
  return `${whole.replace(/\B(?=(\d{3})+$)/g, isGrouped ? groups : '')}${fraction ? mark + fraction : ''}`;
}

interface Column {
  name: string;
  cell(row: number): Cell;
  /** For a column that people add up: how they write a sum. */
  spell?(amount: number): Cell;
  isText?: boolean;
}

const PEOPLE = split('Ann, Bo, Cy, Dee Alder, Eli, Fay van Elm, Gus, Hal Birch, Ida, Jo, Max, Nan Total, Ola, Sum Yee');
const PLACES = split('Leeds, York, Hull, Bath, Oslo, Bergen, New Town, São Paulo, Köln, Lyon, NA, Ely');
const THINGS = split('bolt, nut, washer, 5" disk, cog; small, tea, rice, Total Wine, All sorts, Average, other, lamp');
const REMARKS = [
  'ok',
  'late, again',
  'said "no"',
  'see the note below for details',
  'Note: fragile',
  'line one\nline two',
];

function columnOf(dice: Dice, locale: Locale): Column {
  const name = (choices: string) => dice.pick(split(choices));
  const text = (names: string, values: string[]): Column => ({
    name: name(names),
    cell: () => word(dice.pick(values)),
    isText: true,
  });
  const number = (names: string, draw: () => number, scale: number, dress = '#', isGrouped = false): Column => {
    const write = (amount: number): Cell => {
      const value = Number(amount.toFixed(scale));
      return {
        value,
        stored: value,
        text: `${value < 0 ? '-' : ''}${dress.replace('#', () => spell(value, scale, locale, isGrouped))}`,
      };
    };
    return { name: name(names), cell: () => write(draw()), spell: write };
  };
  const start = dice.pick([0, 1, 101, 2001]);
  return dice.pick<() => Column>([
    () => text('name, Rep, buyer, Full Name, wer', PEOPLE),
    () => text('city, Depot, origin, branch, Ort', PLACES),
    () => text('item, Product, sold, Ware, what', THINGS),
    () => text('comment, Remarks, why', REMARKS),
    () => ({
      name: name('sku, Ref, ticket'),
      cell: () => word(`${dice.pick(['A', 'K', 'XR'])}-${dice.int(1, 999)}`),
      isText: true,
    }),
    () => ({
      name: name('id, No, seq, row_id'),
      cell: (row) => ({ value: start + row, stored: start + row, text: `${start + row}` }),
    }),
    () => number('qty, Units, heads, n, Q1', () => dice.int(0, 60), 0),
    () => number('visits, Stock, pop, 2nd half', () => dice.int(100, 9000), 0),
    () =>
      number(
        'amount, Net, Total, Cost (EUR), paid',
        () => dice.int(-2000, 900_000) / 100,
        2,
        dice.pick(['#', locale.money]),
        true,
      ),
    () => number('price, Fee, kg', () => dice.int(50, 9999) / 100, 2),
    () => ({
      name: name('share, Margin, vat'),
      cell() {
        const tenths = dice.int(0, 999);
        const value = tenths / 1000;
        return locale === PROGRAM
          ? { value, stored: value, text: value.toFixed(3) }
          : { value, stored: formatted(value, '0.0%'), text: `${spell(tenths / 10, 1, locale, false)}%` };
      },
    }),
    () => ({
      name: name('date, Booked, due, when'),
      cell(row) {
        // The first day tells the order of day and month.
        const [y, m, d] = [dice.int(1999, 2026), two(dice.int(1, 12)), two(dice.int(row === 0 ? 13 : 1, 28))];
        const value = `${y}-${m}-${d}`;
        const stored = formatted(Date.parse(value) / 86_400_000 + 25_569, 'yyyy-mm-dd');
        return { value, stored, text: locale.day.replace(/[ymd]/g, (part) => ({ y, m, d })[part]) };
      },
    }),
    () => ({
      name: name('time, Start, opens'),
      cell() {
        const [hour, minute] = [dice.int(0, 23), dice.int(0, 59)];
        const text = locale.hasHalfDays
          ? `${hour % 12 || 12}:${two(minute)} ${hour < 12 ? 'AM' : 'PM'}`
          : `${hour}:${two(minute)}`;
        return {
          value: `${two(hour)}:${two(minute)}:00`,
          text,
          stored: formatted((60 * hour + minute) / 1440, 'h:mm'),
        };
      },
    }),
  ])();
}

const amountColumn = (name: string, locale: Locale): Column => {
  const write = (amount: number): Cell => {
    const value = Number(amount.toFixed(2));
    return { value, stored: value, text: `${value < 0 ? '-' : ''}${spell(value, 2, locale, false)}` };
  };
  return { name, cell: () => EMPTY, spell: write };
};

/** Each entry has a row that pays for its other rows, in words that Springbok does not know. */
function journalOf(dice: Dice, locale: Locale): { columns: Column[]; rows: Cell[][] } {
  const proof = dice.pick(['side', 'reference', 'balance']);
  const [own, other] = dice.pick([split('Kredit, Debet'), split('貸, 借'), split('Ma, Wn'), split('out, in')]);
  const [payer, isFirst] = [dice.pick(split('Kasse, Trésorerie, Clearing, Sweep')), dice.chance(0.5)];
  const money = amountColumn('amount', locale);
  const rows: Cell[][] = [];
  let balance = dice.int(0, 500_000) / 100;
  const add = (account: string, amount: number, pays: boolean) => {
    balance += pays ? -amount : amount;
    const cells = { side: word(pays ? own : other), reference: word(`TX-${1000 + rows.length}`) };
    const [name, sum] = [word(account), money.spell(amount)];
    rows.push(proof === 'balance' ? [name, sum, money.spell(balance)] : [name, cells[proof], sum]);
  };
  for (let entries = dice.pick([3, 6, 20, 120]); entries > 0; entries--) {
    const amounts = Array.from({ length: dice.int(2, 6) }, () => dice.int(100, 90_000) / 100);
    const pay = () => add(payer, sumBy(amounts, Number), true);
    if (isFirst) pay();
    for (const amount of amounts) add(dice.pick(split('Rent, Wages, Freight, Power, Fuel, Post')), amount, false);
    if (!isFirst) pay();
  }
  const text = (name: string): Column => ({ name, cell: () => EMPTY, isText: true });
  const columns = proof === 'balance' ? [money, amountColumn('rest', locale)] : [text(proof), money];
  return { columns: [text('account'), ...columns], rows };
}

/** Each row is an average of a different number of values, so only the layout tells the subtotals. */
function averagesOf(dice: Dice, locale: Locale): { columns: Column[]; rows: Cell[][]; body: Cell[][] } {
  const mean = amountColumn('Average of price', locale);
  const groups = split('East, North, South').map(() =>
    split('bolt, nut, tea').map((item) => ({ item, value: dice.int(100, 90_000) / 100, weight: dice.int(1, 3) })),
  );
  const meanOf = (label: string, members: (typeof groups)[number]) => [
    word(label),
    mean.spell(sumBy(members, ({ value, weight }) => value * weight) / sumBy(members, ({ weight }) => weight)),
  ];
  const members = groups.map((group) => group.map(({ item, value }) => [word(item), mean.spell(value)]));
  const body = split('East, North, South').flatMap((name, at) => [meanOf(name, groups[at]), ...members[at]]);
  return {
    columns: [{ name: dice.pick(['Row Labels', 'Region']), cell: () => EMPTY, isText: true }, mean],
    rows: members.flat(),
    body: [...body, meanOf('Grand Total', groups.flat())],
  };
}

const TITLES = split(
  'Sales by region, Stock report 2024, Budget, ACME Ltd, Quarterly figures for the board, Inventory',
);
const DETAILS = [
  ['Exported:', '2024-03-01'],
  ['Prepared by', 'Finance'],
  ['Period', 'Q1 2024'],
  ['Currency:', 'EUR'],
  ['Report', 'Weekly'],
];
const NOTES = [
  'Source: the ledger',
  '* provisional',
  'Generated on 1 March 2024',
  'Figures exclude returns and samples.',
  'End of report',
];

function totalOf(columns: Column[], rows: Cell[][], label: string): Cell[] {
  return columns.map((column, at) => {
    const sum = rows.reduce((partial, row) => partial + Number(row[at].value), 0);
    return at === 0 ? word(label) : (column.spell?.(sum) ?? EMPTY);
  });
}

/** Whether the table could be a query's result with two keys, and has enough rows to show sums. */
const isRolledUp = (columns: Column[], rows: Cell[][]) =>
  rows.length > 8 &&
  columns.length > 2 &&
  columns.every((column, at) => (at < 2 ? column.isText : column.spell)) &&
  rows.every((row) => row.every(({ value }) => value !== null && value !== 'NA'));

function toCsv(grid: Cell[][], dice: Dice, { delimiter }: Locale, isPlain: boolean) {
  const [width, pads] = [Math.max(...grid.map((row) => row.length)), dice.chance(0.6)];
  const quote = ({ text }: Cell) =>
    /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  const lines = grid.map((row) =>
    [...row, ...Array(pads ? width - row.length : 0).fill(EMPTY)].map(quote).join(delimiter),
  );
  const lineEnd = dice.pick(['\n', '\r\n']);
  return `${!isPlain && dice.chance(0.2) ? '\ufeff' : ''}${lines.join(lineEnd)}${dice.chance(0.9) ? lineEnd : ''}`;
}

export function savedTable(seed: number) {
  const dice = new Dice(seed);
  const isPlain = dice.chance(0.3);
  const decorations: string[] = [];
  // Layouts of groups have dice of their own, which leaves the rest of a seed's file as it is.
  const layouts = new Dice(~seed - 1);
  const has = (decoration: string, share: number, own = dice) =>
    !isPlain && own.chance(share) && decorations.push(decoration) > 0;
  const locale = has('locale', 0.6) ? dice.pick(LOCALES) : PROGRAM;
  const drawn = Array.from({ length: dice.int(2, 7) }, () => columnOf(dice, locale));
  const kinds = new Dice(seed ^ 0x5bd1e995);
  const averages = has('pivot of averages', 0.005, kinds) ? averagesOf(kinds, locale) : undefined;
  const made = averages ?? (kinds.chance(0.04) ? journalOf(kinds, locale) : undefined);
  const isLarge = !made && kinds.chance(0.03);
  const columns =
    made?.columns ?? drawn.filter(({ name }, at) => drawn.findIndex((other) => other.name === name) === at);
  const [gaps, missing] = [
    dice.pick([0, 0, 0.15]),
    has('missing-value words', 0.25) ? dice.pick(['N/A', '-', 'n.a.', 'NULL']) : '',
  ];
  const length = isLarge ? kinds.int(301, 1500) : dice.pick([2, 3, 5, 8, 13, 40]);
  const rows =
    made?.rows ??
    Array.from({ length }, (_, row) =>
      columns.map((column, at) => {
        if (row === 0 || at === 0 || !dice.chance(missing ? 0.15 : gaps)) return column.cell(row);
        return column.isText ? EMPTY : { value: null, text: missing };
      }),
    );

  if (rows.at(-1).every(({ text }, at) => (at === 0 ? text.startsWith('Note:') : text === '')))
    decorations.push('a last row that looks like a note');

  const isSummed = !made && columns.slice(1).some((column) => column.spell);
  let body = averages?.body ?? [...rows];
  const isAmount = ({ name }: Column) => /amount|Net|Total|Cost|paid|price|Fee|kg/.test(name);
  if (isLarge && columns[0].isText && isAmount(columns.at(-1)) && has('long groups', 0.5, kinds)) {
    const cuts = [0, kinds.int(1, 40), kinds.int(150, length - 50), length];
    const isAbove = kinds.chance(0.5);
    body = split('East, North, South').flatMap((name, at) => {
      const group = rows.slice(cuts[at], cuts[at + 1]);
      return group.toSpliced(isAbove ? 0 : group.length, 0, totalOf(columns, group, name));
    });
    if (kinds.chance(0.7)) body.push(totalOf(columns, rows, 'Grand Total'));
  } else if (isSummed && rows.length > 4 && has('subtotals', 0.12)) {
    const groups = [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
    const [label, gap] = [dice.pick(['Subtotal', 'Total', 'Sub-total']), dice.chance(0.3) ? [[]] : []];
    body = [
      ...groups.flatMap((group) => [...group, totalOf(columns, group, label), ...gap]),
      totalOf(columns, rows, 'Grand Total'),
    ];
  } else if (isSummed && rows.length > 4 && columns[0].isText && has('pivot table', 0.12, layouts)) {
    const groups = [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
    const headed = groups.flatMap((group, at) => [totalOf(columns, group, ['North', 'South'][at]), ...group]);
    body = [...headed, totalOf(columns, rows, 'Grand Total')];
  } else if (isSummed && rows.length > 4 && has('unlabelled subtotals', 0.04, layouts)) {
    const groups = [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
    body = [...groups.flatMap((group) => [...group, totalOf(columns, group, '')]), totalOf(columns, rows, 'Total')];
  } else if (!made && isRolledUp(columns, rows) && has('rollup', 0.3, layouts)) {
    const open = word(layouts.pick(['', 'NULL']));
    const subtotals = [...groupBy(rows, (row) => row[0].text)].map(([key, group]) =>
      totalOf(columns, group, key).with(1, open),
    );
    body = [...rows, ...subtotals, totalOf(columns, rows, open.text).with(1, open)];
  } else if (isSummed && has('total', 0.3)) {
    const label = dice.pick(['Total', 'Total', 'TOTAL:', 'Sum', 'Grand total', 'Total for the year', 'Gesamt', '']);
    body.push(...(dice.chance(0.2) ? [[]] : []), totalOf(columns, rows, label));
  }
  // Nothing tells a first row of plain text from a header, so a table of only text keeps its own.
  // So does a pivot table, which no program saves without one.
  const hasHeader =
    columns.every(({ isText }) => isText) ||
    decorations.some((one) => one.startsWith('pivot')) ||
    !has('no header', 0.12);
  const grid = hasHeader ? [columns.map(({ name }) => word(name)), ...body] : body;
  if (columns.length > 1) {
    // Nothing tells `Period | Q1` from the header of two columns either.
    const details =
      (hasHeader || columns.length > 2) && has('details', 0.15)
        ? DETAILS.filter(() => dice.chance(0.4)).map((row) => row.map(word))
        : [];
    const titles = has('titles', 0.4) ? Array.from({ length: dice.int(1, 2) }, () => [word(dice.pick(TITLES))]) : [];
    if (details.length + titles.length > 0) grid.unshift(...titles, ...details, ...(dice.chance(0.75) ? [[]] : []));
    if (has('second table', 0.015))
      grid.push([], ...[split('van, seats'), split('V1, 4'), split('V2, 7')].map((row) => row.map(word)));
    if (has('notes', 0.3))
      grid.push(
        ...(dice.chance(0.85) ? [[]] : []),
        ...NOTES.filter(() => dice.chance(0.3)).map((note) => [word(note)]),
      );
  }

  const isSheet = dice.chance(0.25);
  const asText = isSheet && has('values as text', 0.2);
  const stored = (cell: Cell) => (cell.text === '' ? null : asText ? cell.text : (cell.stored ?? cell.text));
  const isOutlined = isSheet && averages && kinds.chance(0.5);
  const levels = isOutlined ? grid.map((row) => Number(rows.includes(row))) : [];
  return {
    decorations,
    /** What `skip_totals => false` must give, if no option can tell the subtotals. */
    withTotals: averages?.body.map((row) => row.map(({ value }) => value)),
    format: isSheet ? 'excel' : 'csv',
    shown: grid.map((row) => row.map(({ text }) => text).join(' | ')).join('\n'),
    content: isSheet
      ? workbook(
          grid.map((row) => row.map(stored)),
          { levels },
        )
      : toCsv(grid, dice, locale, isPlain),
    names: columns.map(({ name }, at) => (hasHeader ? name : `column${at}`)),
    isText: columns.map(({ isText = false }) => isText),
    values: rows.map((row) => row.map(({ value }) => value)),
  };
}
