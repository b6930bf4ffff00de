import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { duckdb } from '../../bench/engines/duckdb.ts';
import { embedded } from '../../bench/engines/springbok.ts';
import { checkRows } from '../../bench/harness/check.ts';
import { ratiosOf } from '../../bench/harness/ratios.ts';
import { runSuite } from '../../bench/harness/run-suite.ts';
import { save } from '../../bench/report/save.ts';

describe('checking an answer', () => {
  const expected = { names: [], types: ['DOUBLE', 'DECIMAL(9,2)'], rows: [['25.5229', '1.50']] };

  it.each([
    [['25.5229', '1.50'], false, true],
    [['25.52', '1.50'], false, false],
    [['25.52', '1.5'], true, true],
    [['25.54', '1.50'], true, false],
    [['26', '1.50'], true, false],
    [['25.52', '1.51'], true, false],
    [[null, '1.50'], true, false],
    [['25.5229'], true, false],
  ])('%j, from a peer: %s, is right: %s', (row, isPeer, isRight) => {
    expect(checkRows([row], expected, { isPeer }).failure === undefined).toBe(isRight);
  });
});

describe('a ratio', () => {
  const target = { title: '', of: 'peer', to: 'own', atLeast: 4 };
  const engine = (name: string, a: object, b: object) => ({ name, isPeer: name === 'peer', queries: { a, b } });
  const [slow, fast, failed] = [{ medianMs: 50 }, { medianMs: 10 }, { failure: 'no' }];

  it.each([
    [[slow, fast], [fast, fast], { value: 3, isReached: false }],
    [[slow, failed], [fast, fast], { value: 5, isReached: true, note: 'on 1 of 2 queries' }],
    [[slow, slow], [fast, failed], { value: 5, isReached: false }],
    [[failed, failed], [fast, fast], { note: 'not measured' }],
  ])('of %j to %j', (peer, own, ratio) => {
    expect(ratiosOf([target], [engine('peer', ...peer), engine('own', ...own)])).toMatchObject([ratio]);
  });
});

it.skipIf(process.platform !== 'linux')(
  'runs real engines, lists their faults, and replaces only its own suite',
  async () => {
    const texts = { right: 'SELECT 1.50', wrong: 'SELECT 2', broken: 'SELECT 3' };
    const altered = { ...texts, wrong: 'SELECT 4', broken: 'SELECT nothing' };
    const plan = {
      title: 'A & B',
      queries: Object.entries(texts).map(([name, sql]) => ({ name, sql })),
      referenceOf: ({ sql }) => sql,
      contenders: [duckdb(({ sql }) => sql), embedded(({ name }) => altered[name])],
      targets: [{ title: '', of: 'embedded', to: 'duckdb', atMost: 1e9 }],
      warmups: 1,
      runs: 2,
    };
    const result = await runSuite('tpch', { scales: [1], plan: async () => plan }, 1, { timeout: 100 });
    const { queries, peakMb } = result.contenders[1];
    expect(queries.right.runsMs).toHaveLength(2);
    expect(queries.wrong.failure).toBe('Wrong answer: row 0 is ["4"], expected ["2"]');
    expect(queries.broken.failure).toContain('nothing');
    expect(peakMb).toBeGreaterThan(20);
    expect(result.ratios).toMatchObject([{ isReached: false, note: 'on 1 of 3 queries' }]);

    const folder = mkdtempSync(join(tmpdir(), 'springbok-results-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const change of [{}, { scale: 10, title: 'Kept' }, { title: 'C & D' }])
      save(folder, { ...result, ...change }, ['tpch']);
    const read = (name: string) => readFileSync(join(folder, name), 'utf8');
    expect(JSON.parse(read('results.json')).map(({ title }) => title)).toEqual(['C & D', 'Kept']);
    expect(read('results.md')).toContain('Springbok, embedded, wrong: FAILED');
    expect(read('chart.svg')).toContain('C &#38; D, 1 of 3 queries');
  },
);
