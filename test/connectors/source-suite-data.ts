import fc from 'fast-check';

export type SuiteType =
  'INTEGER' | 'BIGINT' | 'DOUBLE' | 'DECIMAL(12,2)' | 'VARCHAR' | 'BOOLEAN' | 'DATE' | 'TIMESTAMP';

export interface SuiteTable {
  readonly name: string;
  /** The first is a unique INTEGER with no NULLs. */
  readonly columns: readonly { readonly name: string; readonly type: SuiteType }[];
  /** Values as the kernel prints them. Timestamps have whole milliseconds. */
  readonly rows: readonly (readonly (string | null)[])[];
}

/** Values that sources tend to compare in their own way. */
const VALUES: Record<SuiteType, string[]> = {
  INTEGER: ['-2147483648', '-3', '0', '1', '2', '3', '2147483647'],
  BIGINT: ['-9223372036854775808', '-1', '5', '9007199254740992', '9007199254740993', '9223372036854775807'],
  DOUBLE: ['-1e+300', '-0.5', '0.0', '0.1', '0.30000000000000004', '2.5', '1e+300'],
  'DECIMAL(12,2)': ['-9999999999.99', '-0.01', '0.00', '0.10', '2.50', '19.99', '9999999999.99'],
  VARCHAR: [
    '',
    ' ',
    'a',
    'A',
    'a ',
    'a\t',
    'ä',
    'b',
    'Z',
    'ss',
    'ß',
    "o'neil",
    'a\\b',
    '%',
    '$1',
    '?',
    '10',
    '9',
    'ｚ',
    '😀',
  ],
  BOOLEAN: ['true', 'false'],
  DATE: ['1900-01-01', '1969-12-31', '2024-02-29', '2024-03-01', '9999-12-31'],
  TIMESTAMP: ['1969-12-31 23:59:59.999', '2024-03-01 00:00:00', '2024-03-01 12:30:00.5', '2100-01-01 00:00:00'],
};

/** Constants that no row holds, many of a wider type than their column's. */
const NEAR_MISSES: Record<SuiteType, string[]> = {
  INTEGER: ['2.5', '-2.5', '2.0', '3000000000', '-3000000000', '1.5e0'],
  BIGINT: ['9007199254740992.5', '9223372036854775808', '9007199254740992e0'],
  DOUBLE: ['0.3', "'nan'::DOUBLE", "'inf'::DOUBLE", "'-0.0'::DOUBLE", '0.1::FLOAT'],
  'DECIMAL(12,2)': ['0.005', '-0.005', '19.991', '0', '100000000000', '0.1e0'],
  VARCHAR: ["'B'", "'a  '", "'á'", "'😁'", "'''; --'"],
  BOOLEAN: [],
  DATE: ["TIMESTAMP '2024-02-29 00:00:01'", "TIMESTAMP '2024-03-01 00:00:00'", "DATE 'infinity'", "DATE '12000-01-01'"],
  TIMESTAMP: ["DATE '2024-03-01'", "TIMESTAMP '2024-03-01 12:30:00.500001'", "TIMESTAMP '-infinity'"],
};

const ITEM_COLUMNS = [
  { name: 'n', type: 'INTEGER' },
  { name: 'big', type: 'BIGINT' },
  { name: 'ratio', type: 'DOUBLE' },
  { name: 'price', type: 'DECIMAL(12,2)' },
  { name: 'label', type: 'VARCHAR' },
  { name: 'flag', type: 'BOOLEAN' },
  { name: 'sold', type: 'DATE' },
  { name: 'seen', type: 'TIMESTAMP' },
] as const;

export const ITEM_COUNT = 2000;
const ID = { name: 'id', type: 'INTEGER' } as const;

const itemValues = fc.tuple(...ITEM_COLUMNS.map(({ type }) => fc.constantFrom(null, ...VALUES[type])));

export const SUITE_TABLES: readonly SuiteTable[] = [
  {
    name: 'items',
    columns: [ID, ...ITEM_COLUMNS],
    rows: fc
      .sample(itemValues, { seed: 1, numRuns: ITEM_COUNT, unbiased: true })
      .map((row, id) => [String(id), ...row]),
  },
  {
    name: 'tags',
    columns: [ID, { name: 'label', type: 'VARCHAR' }],
    rows: [null, 'a', 'a', 'B', 'ss', 'a ', '', '😀', 'unused'].map((label, id) => [String(id), label]),
  },
];

export const textLiteral = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Conditions on `items`, as SQL. */
export function randomConditions(seed: number, count: number): string[] {
  const leaves = ITEM_COLUMNS.map(({ name, type }) => {
    const constant = fc.constantFrom(
      ...VALUES[type].map((text) => `${textLiteral(text)}::${type}`),
      ...NEAR_MISSES[type],
    );
    const comparison = fc.tuple(fc.constantFrom('=', '<>', '<', '<=', '>', '>=', 'IS DISTINCT FROM'), constant);
    const list = fc.tuple(fc.constantFrom('IN', 'NOT IN'), fc.array(constant, { minLength: 1, maxLength: 4 }));
    return fc.oneof(
      { weight: 5, arbitrary: comparison.map(([op, value]) => `${name} ${op} ${value}`) },
      { weight: 2, arbitrary: list.map(([op, values]) => `${name} ${op} (${values.join(', ')})`) },
      { weight: 1, arbitrary: fc.constantFrom(`${name} IS NULL`, `${name} IS NOT NULL`) },
    );
  });
  const leaf = fc.oneof(...leaves);
  const combined = (part: fc.Arbitrary<string>) =>
    fc
      .tuple(fc.constantFrom('', 'NOT '), part, fc.constantFrom('AND', 'OR'), part)
      .map(([not, left, op, right]) => `${not}(${left} ${op} ${right})`);
  return fc.sample(fc.oneof(leaf, combined(leaf), combined(combined(leaf))), { seed, numRuns: count, unbiased: true });
}

/** A DuckDB query that gives the table's rows. */
export function selectOf({ columns, rows }: SuiteTable): string {
  const values = rows.map((row) => `(${row.map((text) => (text === null ? 'NULL' : textLiteral(text))).join(', ')})`);
  const list = columns.map(({ name, type }, index) => `col${index}::${type} AS ${name}`);
  return `SELECT ${list.join(', ')} FROM (VALUES ${values.join(', ')})`;
}
