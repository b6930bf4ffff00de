import { appendFileSync, readFileSync, utimesSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { damagedCopies, unlessRefused } from '../inputs/support.ts';
import { useReader } from '../text/reading.ts';

/** Written by nginx 1.31.1, in India's time zone. */
const NGINX = readFileSync(new URL('fixtures/nginx.log', import.meta.url));
const HIT = '::1 - - [05/Mar/2024:10:01:00 -0700] "GET / HTTP/1.1" 200 -';

describe('lines', () => {
  const { harness, read } = useReader('lines');
  const LINES = ['', 'a,"b', '', ' \\N ', '\x1e\x1f"\0', '\ufeffé😀', ''];

  test.each(['\n', '\r\n', '\r'])('every line that ends with %j is a row, however the file is cut', async (end) => {
    const text = LINES.map((line) => line + end).join('');
    for (const size of [1, 2, 3, 5, 100]) {
      expect(await read(text, { piece_size: size }, { oneByOne: true })).toEqual(['line VARCHAR', ...LINES]);
    }
  });

  test.each(['a\n\n\n"b\0\n\n', 'a\n\n b ', ' \n#c\n\ufeff\n'])(
    '%j keeps its blank and odd lines, in several files',
    async (text) => {
      const lines = text.replace(/\n$/, '').split('\n');
      for (const [index, content] of [text, `\n${text}`, text].entries())
        utimesSync(harness.write(`old/${index}.log`, content), 0, 0);
      const rows = await harness.scanRows(await harness.files('old'));
      expect(rows.map(({ line }) => line)).toEqual([...lines, '', ...lines, ...lines]);
    },
  );

  test('only the lines with a wanted text reach the kernel', async () => {
    const predicates = [{ sql: `"contains"("line", CAST('it''s' AS VARCHAR))`, columns: ['line'], substring: "it's" }];
    const table = await harness.files(harness.write('search.log', "it's\nits\n\na it's it's"));
    expect(await harness.scanRows(table, { predicates })).toEqual([{ line: "it's" }, { line: "a it's it's" }]);
  });

  test('a bad byte is named by its line, also in a packed file that is searched', async () => {
    const content = Buffer.from(`${'a\n'.repeat(600_000)}\x80\n`, 'latin1');
    const predicates = [{ sql: "contains(line, 'b')", columns: ['line'], substring: 'b' }];
    const table = await harness.files(harness.write('bad.log.gz', gzipSync(content)));
    await expect(harness.scanRows(table, { predicates })).rejects.toThrow('line 600001: ');
  });

  test('lines of every length up to a few words keep their bytes, block after block', async () => {
    const lines = Array.from({ length: 300_000 }, (_, index) => `${index}é`.padEnd(20, 'x').slice(0, index % 21));
    const table = await harness.files(harness.write('short.log', `${lines.join('\n')}\n`));
    const sql = 'SELECT string_agg(line, chr(10) ORDER BY n) AS text FROM (SELECT *, row_number() OVER () n FROM scan)';
    expect((await harness.scanRows(table, { sql }))[0].text === lines.join('\n')).toBe(true);
  });

  test.each([
    ['lines', {}],
    ['log', { pattern: '(?<line>.*)' }],
  ])(
    'read_%s gives what a growing log had when listed, and refuses one that was written anew',
    async (format, options) => {
      const path = harness.write('live.log', 'a\nb\n');
      const table = await harness.files(path, options, { format });
      appendFileSync(path, 'c\n');
      expect(await harness.scanRows(table)).toEqual([{ line: 'a' }, { line: 'b' }]);
      for (const content of ['x\nb\nc\nd\n', 'a\n']) {
        harness.write('live.log', content);
        await expect(harness.scanRows(table)).rejects.toThrow('it changed while');
      }
    },
  );

  test('packed and marked files, and other encodings', async () => {
    const wide = Buffer.from('\ufeffé\r\nb', 'utf16le');
    const rows = await read([gzipSync('é\nb'), '\ufeffé\nb\n', wide, gzipSync(wide)]);
    expect(rows.slice(1).join('')).toBe('éb'.repeat(4));
    const legacy = Buffer.from('a\nb\n\x80\n', 'latin1');
    await expect(read(legacy, { piece_size: 2 }, { oneByOne: true })).rejects.toThrow(/line 3: .*encoding =>/);
    expect(await read(legacy, { encoding: 'windows-1252' })).toEqual(['line VARCHAR', 'a', 'b', '€']);
    await expect(read(gzipSync('a\n'.repeat(9999)).subarray(0, -9))).rejects.toThrow('cut off or damaged');
  });

  test('a log is known by its name, also when rotated, unless it is JSON or a function says otherwise', async () => {
    for (const name of ['app.log', 'app.log.1', 'app.log-20240305', 'access_log'])
      harness.write(`var/${name}`, 'a,b\n');
    harness.write('var/app.log.2.gz', gzipSync('a,b\n'));
    expect(await harness.scanRows(await harness.files('var'))).toEqual(Array(5).fill({ line: 'a,b' }));
    const names = async (path: string, format?: string) =>
      (await harness.files(path, {}, { format })).columns.map(({ name }) => name);
    expect(await names(harness.write('events.log', '{"id": 1}\n'))).toEqual(['id']);
    expect(await names('events.log', 'lines')).toEqual(['line']);
    expect(await names(harness.write('export.log', 'a,b\n1,2\n'), 'csv')).toEqual(['a', 'b']);
    harness.write('mixed/a.json', '{}\n');
    harness.write('mixed/b.csv', 'a\n');
    expect(await harness.scanRows(await harness.files('mixed', {}, { format: 'lines' }), { columns: [] })).toHaveLength(
      2,
    );
  });
});

describe("Apache's formats", () => {
  const { read } = useReader('log');

  test("a server's own log, with requests that are odd or no HTTP", async () => {
    const start = '127.0.0.1|∅|∅|2027-01-02 09:22:34+00';
    expect(await read(NGINX, { format: 'combined' })).toEqual([
      'host VARCHAR|ident VARCHAR|user VARCHAR|time TIMESTAMP WITH TIME ZONE|request VARCHAR|method VARCHAR|path VARCHAR|protocol VARCHAR|status INTEGER|bytes BIGINT|referer VARCHAR|user_agent VARCHAR',
      `${start}|GET /a?x=1,2 HTTP/1.1|GET|/a?x=1,2|HTTP/1.1|200|5|https://example.com/|Mozilla/5.0 (KHTML, like Gecko)`,
      String.raw`127.0.0.1|∅|ann lee|2027-01-02 09:22:34+00|POST /gone HTTP/1.0|POST|/gone|HTTP/1.0|404|153|∅|say \x22hi\x22 \x5C caf\xC3\xA9`,
      `${start}|GET /a b HTTP/1.1|GET|/a b|HTTP/1.1|400|157|∅|∅`,
      `${start}|GET /old|GET|/old|∅|200|5|∅|∅`,
      String.raw`${start}|\x16\x03\x01\x02\x00\x01|∅|∅|∅|400|157|∅|∅`,
      `${start}|HEAD / HTTP/1.0|HEAD|/|HTTP/1.0|200|0|∅|`,
    ]);
  });

  test("nginx's main format gives forwarded_for, also beside lines that lack it", async () => {
    const [plain, columns] = [`${HIT} "-" "curl"`, ['user_agent', 'forwarded_for']];
    const main = `${plain} "-"\n${plain} "203.0.113.7, 10.0.0.1"\n${plain} "unknown"\n`;
    const expected = ['curl|∅', 'curl|∅', 'curl|203.0.113.7, 10.0.0.1', 'curl|unknown'];
    for (const options of [{}, { format: 'combined' }, { format: 'nginx' }]) {
      expect((await read([`${plain}\n`, main], options, { columns })).slice(1)).toEqual(expected);
    }
    const late = `${plain}\n`.repeat(3000) + main;
    await expect(read(late, {})).rejects.toThrow(/line 3001: .*X-Forwarded-For, pass format => 'nginx'/);
    expect((await read(late, { format: 'nginx' }, { columns })).slice(-4)).toEqual(expected);
    await expect(read(`${plain} "0.003"\n`, {})).rejects.toThrow('line 1: ');
  });

  test("httpd's escaped quotes, and its dashes", async () => {
    const log = `${HIT.replace('GET /', String.raw`GET /\"x\\`)}\n\n \n${HIT.replace('GET / HTTP/1.1', '-')} `;
    const rows = await read(log, { format: 'common' }, { columns: ['time', 'request', 'path', 'bytes'] });
    expect(rows.slice(1)).toEqual([
      String.raw`2024-03-05 17:01:00+00|GET /\"x\\ HTTP/1.1|/\"x\\|∅`,
      '2024-03-05 17:01:00+00|∅|∅|∅',
    ]);
  });

  test.each([
    ['oops', /part0.log', line 2501: "oops" is not in the common log format.*ignore_errors/],
    [`${HIT} "-" "curl"`, /line 2501: .*pass format => 'combined'/],
    [HIT.replace('05/Mar', '30/Feb'), /line 2501: the time "30\/Feb.* does not exist/],
    [HIT.replace('10:01', '24:01'), /line 2501: the time/],
  ])('%s is an error that names its line, in whichever piece', async (line, error) => {
    const log = `${`${HIT}\r\n`.repeat(2500)}${line}\n${HIT}\n`;
    await expect(read(log, { format: 'common', piece_size: 70_000 }, { oneByOne: true })).rejects.toThrow(error);
  });

  test('ignore_errors and skip leave lines out', async () => {
    expect(await read(`oops\n${HIT}\n`, { format: 'common', ignore_errors: true })).toHaveLength(2);
    expect(await read(`#a\n#b\n${HIT}\n`, { format: 'common', skip: 2 })).toHaveLength(2);
  });

  test('a damaged log gives a row for each line, or an error that names it', async () => {
    for (const copy of damagedCopies(NGINX, 60)) {
      const rows = await unlessRefused(read(copy, {}, { columns: ['time', 'status', 'bytes'] }), 'part0.log');
      if (rows) expect(rows.length - 1).toBe(copy.toString().match(/[^\r\n]+/g)?.length);
    }
  });
});

describe('a pattern', () => {
  const { read, table } = useReader('log');
  const PAIR = '(?<a>[^ ]*) (?<b>.*)';

  test('gives a column for each named group, typed as in CSV', async () => {
    const pattern = String.raw`(?P<at>\S+ \S+) (INFO|WARN) (?<code>\d+) (?<ms>\S+)(?: (?<note>.*))?`;
    expect(await read('2024-03-05 10:00:00.5 INFO 007 1.50 a\n2024-03-05 10:00:01 WARN 12 -\n', { pattern })).toEqual([
      'at TIMESTAMP|code VARCHAR|ms DECIMAL(18,2)|note VARCHAR',
      '2024-03-05 10:00:00.5|007|1.50|a',
      '2024-03-05 10:00:01|12|∅|∅',
    ]);
  });

  test('keeps any character of a value', async () => {
    expect((await read('\x1f"\x1e \x1f\n', { pattern: PAIR }))[1]).toBe('\x1f"\x1e|\x1f');
  });

  test('takes a type from every line of every file', async () => {
    const { columns } = await table([`x 1\n${'1 1\n'.repeat(5000)}1 2.5\n`, '1 1.25\n'], { pattern: PAIR });
    expect(columns.map(({ type }) => type)).toEqual(['VARCHAR', 'DECIMAL(18,2)']);
  });

  test('asks where a value has two readings, and the advice works', async () => {
    const log = 'x -\nx 01/02/2024\n';
    await expect(read(log, { pattern: PAIR })).rejects.toThrow(/line 2: in column 'b'.*dateformat => '%d\/%m\/%Y'/);
    expect((await read(log, { pattern: PAIR, dateformat: '%d/%m/%Y' }))[2]).toBe('x|2024-02-01');
    expect((await read(log, { pattern: PAIR, types: { b: 'VARCHAR' }, nullstr: '-' }))[1]).toBe('x|∅');
    await expect(read(log, { pattern: PAIR, types: { a: 'INT' }, all_varchar: true })).rejects.toThrow('does not fit');
  });

  test('names a line that does not match, whether typing or reading meets it', async () => {
    for (const first of ['x x\n', '1 1\n']) {
      await expect(read(`${first.repeat(3000)}none\n`, { pattern: PAIR })).rejects.toThrow(
        'line 3001: "none" does not',
      );
    }
  });

  test('that backtracks without end is stopped, at the line', async () => {
    const reading = read(`aa\n${'a'.repeat(80)}!\n`, { pattern: '(?<a>(?:a+)+)', ignore_errors: true });
    await expect(reading).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringMatching(/line 2: /) });
  });

  test.each([
    [{ pattern: '(.*)' }, 'distinct names'],
    [{ pattern: '(?<a>.)(?<A>.)' }, 'distinct names'],
    [{ pattern: '(?<a>.' }, 'not closed'],
    [{ pattern: '(?<a>[z-a])' }, 'not a regular expression'],
    [{ pattern: '(?<a>[^ ]?)+' }, 'can match no text'],
    [{ pattern: 'x)|(?<a>.' }, 'closes a bracket'],
    [{ pattern: '(?<a>.*+)' }, 'possessive'],
    [{ pattern: String.raw`(?<a>.)\1` }, 'back reference'],
    [{ pattern: String.raw`(?<a>\h)` }, 'an escape'],
    [{ pattern: '(?<a>[a-z&&[^b]])' }, '&&'],
    [{ pattern: '(?:(?<a>a)|b)+' }, 'group a within a group that repeats'],
    [{ pattern: PAIR, format: 'common' }, 'without format'],
    [{ format: 'iis' }, "'combined', 'common'"],
  ])('%j is refused', (options, message) => expect(table('a\n', options)).rejects.toThrow(message));
});
