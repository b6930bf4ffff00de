import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { useReader } from './reading.ts';

const NUMBERS = [
  ...['0', '-7', '999999999', '1000000000', '999999999999999', '9007199254740993', '8999999999999999999'],
  ...['9223372036854775808', '9'.repeat(38), '0.5', '12.25', '1.234', '0.00001', '123456789.123456', '1e5', '1.5e-7'],
  ...['0.30000000000000004', '0.12345678901234567', '1234567890123456.78', '1e+999', '2e+3', 'NaN'],
];
const CSV_VALUES = [
  ...NUMBERS,
  ...[
    '',
    '\\N',
    'NA',
    ' 5 ',
    '007',
    '+5',
    '(5)',
    '$5',
    '1,5',
    '1,234',
    '1,234,567',
    '1.234,5',
    '1 234',
    'true',
    'x',
    'a"b',
    'a\nb',
  ],
  ...['2024-01-31', '2024-02-30', '2024-02-29', '2024-01-31 10:00:00', '2024-01-31T10:00:00Z', '10:00:00'],
  ...['2024-01-31 10:00:00.1234567', '01/02/2024', '13/02/2024', '02/13/2024', '31/04/2024', '1 Feb 2024', '1/2/24'],
];
const JSON_VALUES = [
  ...NUMBERS,
  ...[
    'null',
    'true',
    '"x"',
    '"\\u00e9\\n"',
    ...['"5"', '"1.25"', '"1.1"', '"1.10"', '"007"', '""', '"N/A"', '"$5"', '"9:30"', '"13/02/2024"'],
    ...['"2024-01-31T10:00:00Z"', '"2024-01-31T10:00:00+02:00"', '"2024-01-31T10:00:00"'],
    '"2024-01-31"',
    '"2024-02-30"',
    '"2024-01-31 10:00:00"',
    '[]',
    '[1]',
    '[1,0.5]',
  ],
  ...[
    '[[1]]',
    '{}',
    '{"a":1}',
    '{"A":1}',
    '{"a":1,"A":2}',
    '{"a":1,"a":2}',
    '{"b":2,"a":"x"}',
    '{"a":1,"b":2}',
    '{"a":01}',
  ],
];
const inQuotes = (value: string) => (/[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);

describe.each([
  { format: 'csv', values: CSV_VALUES, heading: 'n,v\n', row: (value: string) => `1,${inQuotes(value)}\n` },
  { format: 'json', values: JSON_VALUES, heading: '', row: (value: string) => `{"n":1,"v":${value}}\n` },
] as const)('$format', ({ format, values, heading, row }) => {
  const { read } = useReader(format);
  const outcome = (rows: string[], options: Record<string, unknown>) =>
    read(heading + rows.map(row).join(''), format === 'csv' ? { ...options, trim: false } : options).then(
      (lines) => [...new Set(lines)].sort(),
      (error) => [error.code],
    );

  test.each([{}, { piece_size: 4096 }])(
    'a long decimal among printed doubles is not rounded, with %j',
    async (options) => {
      const doubles = Array.from({ length: 2000 }, (_, index) => String(1 + index / 2003));
      expect((await outcome(doubles, options)).at(-1)).toBe('n BIGINT|v DOUBLE');
      expect(await outcome([...doubles, '1.0000000000000001', ...doubles], options)).toContain('1|1.0000000000000001');
    },
  );

  // Values that match a pattern of known values are never looked at, so the patterns must let nothing new through.
  test.each([{}, { piece_size: 256 }])(
    'one rare value among many counts as it does among few, with %j',
    async (options) => {
      const near = (center: number) =>
        fc.integer({ min: -6, max: 6 }).map((step) => values.at((center + step) % values.length) as string);
      const picks = fc.nat(values.length - 1).chain((center) => fc.tuple(near(center), near(center), near(center)));
      const property = fc.asyncProperty(picks, async ([a, b, rare]) => {
        const usual = Array.from({ length: 300 }, (_, index) => (index % 2 ? b : a));
        const many = await outcome([...usual, rare, ...usual], options);
        expect(many).toEqual(await outcome([a, b, rare], {}));
      });
      await fc.assert(property, { seed: 3, numRuns: 40 });
    },
  );
});
