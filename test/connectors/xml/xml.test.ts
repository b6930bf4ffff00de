import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { damagedCopies, unlessRefused } from '../inputs/support.ts';
import { useReader } from '../text/reading.ts';

const { harness, read, table } = useReader('xml');

const list = (...rows: string[]) => `<list>${rows.map((row) => `\n<item>${row}</item>`).join('')}\n</list>`;

describe('columns', () => {
  test('are attributes and children, typed as in CSV, and a child that repeats is a list', async () => {
    const xml = `<?xml version="1.0"?><list>
      <item id="1" zip="007"><day> 2024-03-05\n</day><sum>1,234.50</sum><tag>a</tag><tag>"b"\n</tag><note/></item>
      <item id="2" zip="120"><tag>c &amp; <![CDATA[<d>]]></tag><sum>N/A</sum><day/></item><item/></list>`;
    expect(await read(xml)).toEqual([
      'id BIGINT|zip VARCHAR|day DATE|sum DECIMAL(18,2)|tag VARCHAR[]|note VARCHAR',
      `1|007|2024-03-05|1234.50|[a, '"b"\n']|`,
      '2|120|∅|∅|[c & <d>]|∅',
      '∅|∅|∅|∅|∅|∅',
    ]);
  });

  test('a child with attributes or children is a struct', async () => {
    const xml = list('<price unit="kg">1.5</price><line><n>1</n><n>-</n></line><line/>', '<price>2</price>');
    expect(await read(xml)).toEqual([
      'price STRUCT("unit" VARCHAR, "text" DECIMAL(18,1))|line STRUCT("n" BIGINT[])[]',
      "{'unit': kg, 'text': 1.5}|[{'n': [1, NULL]}, {'n': NULL}]",
      "{'unit': NULL, 'text': 2.0}|∅",
    ]);
    const declared = await read(xml, { types: { 'price.text': 'DOUBLE' } }, { columns: ['price'] });
    expect(declared[0]).toBe('price STRUCT("unit" VARCHAR, "text" DOUBLE)');
  });

  test('what is first seen late, or in another file, counts', async () => {
    const late = list(...Array(30_000).fill('<a>1</a>'), '<a>2</a><a>2.5</a><b>x</b>');
    const rows = await read([late, gzipSync(list('<c><d>1</d></c>')), '<list/>']);
    expect([rows[0], rows[1], ...rows.slice(-2)]).toEqual([
      'a DECIMAL(18,1)[]|b VARCHAR|c STRUCT("d" BIGINT)',
      '[1.0]|∅|∅',
      '[2.0, 2.5]|x|∅',
      "∅|∅|{'d': 1}",
    ]);
  });

  test('text mixed with elements is kept as XML', async () => {
    expect(await read(list('<p>a <b c="&quot;">x</b> &lt;</p>', '<p>&amp;</p>'))).toEqual([
      'p VARCHAR',
      'a <b c="&quot;">x</b> &lt;',
      '&amp;',
    ]);
    expect(await read(list('<n>1</n> left', 'plain'))).toEqual(['n BIGINT|text VARCHAR', '1|<n>1</n> left', '∅|plain']);
  });

  test('names that clash stay apart, and one name under two prefixes is one', async () => {
    const xml = `<list xmlns:a="u" xmlns:b="u" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
      <item id="1"><id>2</id><ID>3</ID><link>4</link><a:link>5</a:link><a:only>x</a:only></item>
      <item><b:link>6</b:link><b:only i:nil="true"/></item></list>`;
    expect(await read(xml)).toEqual([
      '@id BIGINT|id BIGINT|ID_1 BIGINT|link BIGINT|a:link BIGINT|only VARCHAR',
      '1|2|3|4|5|x',
      '∅|∅|∅|∅|6|∅',
    ]);
  });

  test('a value with two readings names its line, and the advice works', async () => {
    const xml = list('', '<d>01/02/2024</d>');
    await expect(read(xml)).rejects.toThrow(/line 3: in column 'd'.*dateformat => '%d\/%m\/%Y'/);
    expect((await read(xml, { dateformat: '%d/%m/%Y' }))[2]).toBe('2024-02-01');
  });

  test.each([
    ['ISO-8859-1', 'latin1', ''],
    ['UTF-16', 'utf16le', '\ufeff'],
    ['utf-16', 'utf8', ''],
  ] as const)('a file that declares %s and is %s', async (label, encoding, mark) => {
    const bytes = Buffer.from(`${mark}<?xml version='1.0' encoding='${label}'?>${list('<é>ü</é>')}`, encoding);
    expect(await read([bytes, gzipSync(bytes)])).toEqual(['é VARCHAR', 'ü', 'ü']);
  });
});

describe('the row element', () => {
  const TWO = '<b><n>1</n></b><b><n>2</n></b>';
  const noticeOf = async (xml: string, options = {}) => {
    const notices: string[] = [];
    harness.context.notify = (text) => notices.push(text);
    await table(xml, options);
    return notices.join();
  };

  test.each([
    [`<r><a>${TWO}</a></r>`, 'n BIGINT,1,2'],
    ['<r><b><n>1</n></b></r>', 'n BIGINT,1'],
    ['<r><m>1</m><n>2</n></r>', 'm BIGINT|n BIGINT,1|2'],
    ['<r><n>1</n><n>2</n></r>', 'text BIGINT,1,2'],
    [`<r><title>t</title><a>${TWO}</a></r>`, 'n BIGINT,1,2'],
  ])('of %s is found', async (xml, rows) => expect((await read(xml)).join()).toBe(rows));

  test.each([
    [`<r>${TWO}<c/><c/></r>`, {}, "row => 'b', row => 'c' or row => 'r'"],
    [`<r>${TWO}<c><n>1</n></c></r>`, {}, "row => 'b' or row => 'r'"],
    [`<r><a id="1">${TWO}</a></r>`, {}, "row => 'b' or row => 'a'"],
    ['<r><id>1</id><tag>a</tag><tag>b</tag></r>', {}, "row => 'tag' or row => 'r'"],
    [`<r>${TWO}</r>`, { row: 'B' }, "no element B. Pass row => 'b'"],
    [`<r><b>${TWO}</b></r>`, { row: 'b' }, "row => '/r/b' or row => '/r/b/b'"],
  ])('of %s with %j is in doubt', (xml, options, advice) => expect(table(xml, options)).rejects.toThrow(advice));

  test('is named by its local name, or by a path', async () => {
    const xml = `<r xmlns="u"><a>${TWO}</a><c><b><n>3</n></b></c></r>`;
    expect((await read(xml, { row: 'b' })).join()).toBe('n BIGINT,1,2,3');
    expect((await read(xml, { row: 'c/b' })).join()).toBe('n BIGINT,3');
    expect((await read(`<r><b>${TWO}</b></r>`, { row: '/r/b/b' })).join()).toBe('n BIGINT,1,2');
  });

  test('has a line say which values lie outside it', async () => {
    for (const options of [{}, { row: 'b' }]) {
      const notice = await noticeOf(`<r v="2"><title>t</title>${TWO}</r>`, options);
      expect(notice).toMatch(/^Skipped @v and <title> outside the <b> elements of '.*part0.xml'$/);
      expect(await noticeOf(`<r xmlns="u">${TWO}</r>`, options)).toBe('');
    }
  });
});

describe('a file', () => {
  const withDtd = (declarations: string, text: string) => `<!DOCTYPE list [${declarations}]>${list(text, '')}`;
  const laughs = (first: string) =>
    Array.from({ length: 12 }, (_, n) => `<!ENTITY e${n} "${n ? `&e${n - 1};`.repeat(10) : first}">`).join('');

  test('is known by its extension or its declaration', async () => {
    for (const path of [
      harness.write('a.xml', list('1')),
      harness.write('feed.rss', `<?xml version="1.0"?><a b="1"/>`),
    ])
      expect(await harness.scanRows(await harness.files(path))).toHaveLength(1);
  });

  test('never reads another', async () => {
    const other = harness.write('other.dtd', '<!ENTITY e "secret">');
    await expect(read(withDtd(`<!ENTITY e SYSTEM "${other}">`, '&e;'))).rejects.toThrow('&e; is an external entity');
    await expect(read(withDtd(`<!ENTITY % p SYSTEM "${other}">%p;`, '&e;'))).rejects.toThrow('parameter entity');
    await expect(read(`<!DOCTYPE list SYSTEM "${other}">${list('&e;')}`)).rejects.toThrow('&e; is not declared');
    expect(await read(`<!DOCTYPE list SYSTEM "${other}">${list('x', 'y')}`)).toEqual(['text VARCHAR', 'x', 'y']);
  });

  test.each([
    ['nested entities', withDtd(laughs('ha'), '&e11;')],
    ['nested empty entities', withDtd(laughs(''), '<a b="&e11;"/>')],
    ['one long entity', withDtd(`<!ENTITY e "${'x'.repeat(50_000)}">`, '<a>&e;</a>'.repeat(5000))],
    ['a long default', withDtd(`<!ATTLIST a b CDATA "${'x'.repeat(50_000)}">`, '<a/>'.repeat(5000))],
    ['an entity within itself', withDtd('<!ENTITY e "&e;">', '&e;')],
    ['depth', '<a>'.repeat(100_000)],
    ['nested structs', list('<a>'.repeat(30) + '</a>'.repeat(30), '')],
    ['names', list(Array.from({ length: 11_000 }, (_, n) => `<a${n}/>`).join(''))],
  ])('is refused past the limit on %s', (_, xml) =>
    expect(table(xml)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' }),
  );

  test('with lists nested too deeply to convert is refused, and read as text', async () => {
    const xml = list(`${'<b/><b>'.repeat(20)}1${'</b>'.repeat(20)}`, '');
    await expect(read(xml)).rejects.toThrow('all_varchar => true');
    expect(await read(xml, { all_varchar: true })).toHaveLength(3);
  });

  test.each([
    [list('1', '2').slice(0, -8), 'line 3: the file ends within <list>, so it is cut off'],
    [list('1', '<a></b>'), 'line 3: </b> comes where </a> is due'],
    [list('1', 'R & D'), 'line 3: the & in'],
    [list('1') + list('2'), 'line 3: <list> is a second root element'],
    ['a,b\n1,2\n', 'line 1: the text'],
    [Buffer.from(list('1', 'é'), 'latin1'), 'line 3: the bytes are not valid UTF-8'],
  ])('that is damaged is refused: %#', (xml, message) => expect(table(xml)).rejects.toThrow(`part0.xml', ${message}`));

  test('with changed bytes gives rows, or an error that names it', async () => {
    const xml = list('<a b="1">2.5</a><c>2024-03-05</c><c/>', '<a>3</a><d>x<e>y</e></d>', '<f><g h="true"/></f>');
    for (const copy of damagedCopies(Buffer.from(xml), 100)) await unlessRefused(read(copy), 'part0.xml');
  });
});
