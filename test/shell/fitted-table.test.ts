import fc from 'fast-check';
import picocolors from 'picocolors';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { FittedTable } from '../../shell/output/fitted-table.ts';
import { progressLine } from '../../shell/progress-bar.ts';

function fitted(width: number, types: string[], rows: Array<Array<string | null>>) {
  const columns = types.map((type, index) => ({ name: `c${index}`, type }));
  const table = new FittedTable(columns, { width, colors: picocolors.createColors(false), advice: 'Advice.' });
  return [...table.addRows(rows), ...table.end()].join('').trimEnd().split('\n');
}

test('any table fits, with straight edges, and a number is shown whole or not at all', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab 日😀\n\x1b', 'e\u0301', '🇳🇴'), maxLength: 60, size: 'max' });
  const tables = fc.array(fc.boolean(), { minLength: 1, maxLength: 12 }).chain((areNumbers) => {
    const row = fc.tuple(...areNumbers.map((is) => (is ? fc.constant('1234567890123456') : fc.option(text))));
    return fc.tuple(
      fc.constant(areNumbers.map((is) => (is ? 'BIGINT' : 'VARCHAR'))),
      fc.array(row, { maxLength: 15, size: 'max' }),
    );
  });
  const property = fc.property(fc.integer({ min: 24, max: 120 }), tables, (width, [types, rows]) => {
    const box = fitted(width, types, rows).filter((line) => !line.endsWith('Advice.'));
    expect(new Set(box.map((line) => stringWidth(line))).size).toBe(1);
    expect(stringWidth(box[0])).toBeLessThanOrEqual(width);
    expect(box.join('')).not.toMatch(/\p{Cc}| 123(?!4567890123456 )/u);
  });
  fc.assert(property, { seed: 7, numRuns: 25 });
});

test('a few rows wrap their text, and lose none of it', () => {
  const rows = [
    ['1', 'the quick brown fox jumps\nover'],
    ['2', null],
  ];
  expect(fitted(36, ['INTEGER', 'VARCHAR'], rows).slice(4)).toEqual([
    '│       1 │ the quick brown fox    │',
    '│         │ jumps                  │',
    '│         │ over                   │',
    '├─────────┼────────────────────────┤',
    '│       2 │ NULL                   │',
    '└─────────┴────────────────────────┘',
  ]);
});

test('what is cut or left out is said below', () => {
  const rows = Array.from({ length: 13 }, () => Array(6).fill('abcdefghijklmnopqrstuvwxyz'));
  expect(fitted(50, Array(6).fill('VARCHAR'), rows).slice(-3)).toEqual([
    '│ abcdefghijk… │ abcdefghijk… │ … │ abcdefghijk… │',
    '└──────────────┴──────────────┴───┴──────────────┘',
    '3 of 6 columns fit. Long values are cut. Advice.',
  ]);
});

test('a later page that needs more room starts a new box', () => {
  const lines = fitted(40, ['INTEGER'], [...Array(1000).fill(['1']), ['1234567890']]);
  expect(lines.slice(-8, -4)).toEqual(['│       1 │', '└─────────┘', '┌────────────┐', '│         c0 │']);
});

test('the progress line has splits, rows and bytes, and never wraps', () => {
  const progress = { splitsDone: 30, splitsTotal: 40, rowsScanned: 1_234_567, bytesRead: 45_600_000 };
  const state = { progress, rowsReceived: 0, elapsedMs: 2500 };
  expect(progressLine(state, 80)).toBe('████████████░░░░  75%  2.5 s  30/40 splits  1.2M rows  45.6 MB');
  expect(progressLine(state, 30)).toHaveLength(29);
});
