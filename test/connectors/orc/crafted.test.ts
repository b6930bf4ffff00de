import { deflateRawSync } from 'node:zlib';
import { PbfWriter } from 'pbf';
import { expect, test } from 'vitest';
import { useInputs } from '../inputs/support.ts';

// Files that no writer of today makes. Numbers are those of orc_proto.proto.

type Value = number | string | Fields;
type Fields = { readonly [field: number]: Value | readonly Value[] | undefined };

function encode(fields: Fields): Buffer {
  const writer = new PbfWriter();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      if (typeof value === 'number') writer.writeVarintField(Number(field), value);
      else writer.writeBytesField(Number(field), typeof value === 'string' ? Buffer.from(value) : encode(value));
    }
  }
  return Buffer.from(writer.finish());
}

const [INT, STRING, LIST, STRUCT, DECIMAL] = [3, 7, 10, 12, 14].map((kind) => ({ 1: kind }));
const [DATA, LENGTH, SECONDARY] = [1, 2, 5];
/** One literal in the first run-length encoding. */
const literal = (...varint: number[]) => [0xff, ...varint];
const ALMOST_2_GIB = literal(0xff, 0xff, 0xff, 0xff, 0x07);

interface Parts {
  readonly types?: readonly Fields[];
  readonly streams?: Readonly<Record<number, readonly number[]>>;
  readonly encoding?: Fields;
  readonly rows?: number;
  readonly footer?: Fields;
  readonly postscript?: Fields;
}

/** One stripe of one column, `a`. By default it is one row with the integer 7. */
function orcFile({
  types = [INT],
  streams = { [DATA]: literal(14) },
  encoding = {},
  rows = 1,
  footer,
  postscript,
}: Parts) {
  const data = Buffer.from(Object.values(streams).flat());
  const listed = Object.entries(streams).map(([kind, bytes]) => ({ 1: Number(kind), 2: 1, 3: bytes.length }));
  const stripeFooter = encode({ 1: listed, 2: [{}, encoding, {}] });
  const stripe = { 1: 3, 3: data.length, 4: stripeFooter.length, 5: rows };
  const fileFooter = encode({ 3: stripe, 4: [{ ...STRUCT, 2: 1, 3: 'a' }, ...types], 6: rows, ...footer });
  return withPostscript(Buffer.concat([data, stripeFooter, fileFooter]), { 1: fileFooter.length, ...postscript });
}

function withPostscript(body: Buffer, fields: Fields) {
  const postscript = encode({ ...fields, 8000: 'ORC' });
  return Buffer.concat([Buffer.from('ORC'), body, postscript, Buffer.of(postscript.length)]);
}

function footerBomb() {
  const packed = deflateRawSync(Buffer.alloc(8 << 20));
  const chunk = Buffer.concat([Buffer.from(Uint32Array.of(2 * packed.length).buffer, 0, 3), packed]);
  return withPostscript(Buffer.concat(Array(9).fill(chunk)), { 1: 9 * chunk.length, 2: 1, 3: 8 << 20 });
}

const { harness, rows } = useInputs();
let count = 0;
const save = (bytes: Buffer) => harness.write(`crafted${count++}.orc`, bytes);
const decimal = (digits: Fields, scale: number): Parts => ({
  types: [{ ...DECIMAL, ...digits }],
  streams: { [DATA]: [0xf2, 0xc0, 0x01], [SECONDARY]: literal(2 * scale) },
});

test.each<[string, Parts, string]>([
  ["Hive 0.11's, without digits", decimal({}, 2), '123.4500000000'],
  ['of a smaller scale', decimal({ 5: 18, 6: 12 }, 0), '12345.000000000000'],
])('a decimal %s is read', async (_, parts, text) => {
  expect(await rows(save(orcFile(parts)), 'SELECT a::VARCHAR a FROM scan')).toEqual([{ a: text }]);
});

test.each<[string, Parts | Buffer, string]>([
  ['too many digits', decimal({ 5: 4, 6: 0 }, 0), 'DECIMAL(4,0) does not hold'],
  ['digits beyond its scale', decimal({ 5: 9, 6: 1 }, 2), 'DECIMAL(9,1) does not hold'],
  ['a huge text', { types: [STRING], streams: { [LENGTH]: ALMOST_2_GIB } }, 'more than 1 GiB'],
  ['a huge list', { types: [{ ...LIST, 2: 2 }, INT], streams: { [LENGTH]: ALMOST_2_GIB } }, 'more than 1 GiB'],
  ['a huge dictionary', { types: [STRING], encoding: { 1: 1, 2: 2 ** 32 - 1 } }, 'more than 1 GiB'],
  ['a key without an entry', { types: [STRING], encoding: { 1: 1, 2: 0 } }, 'not in its dictionary'],
  ['a huge stripe', { rows: 2 ** 50 }, 'claims a stripe'],
  ['more rows than values', { rows: 2 ** 31 }, 'a stream ends early'],
  ['huge chunks', { postscript: { 2: 1, 3: 2 ** 40 } }, 'claims chunks'],
  ['a footer that is a bomb', footerBomb(), 'claims a footer'],
  ['a type within itself', { types: [{ ...LIST, 2: 1 }] }, 'not a tree'],
  ['deep types', { types: [...Array.from({ length: 99 }, (_, at) => ({ ...LIST, 2: at + 2 })), INT] }, '64 levels'],
  ['an empty struct', { types: [STRUCT] }, 'an empty struct'],
  ['a later version', { postscript: { 4: [1, 9999] } }, 'version 1.9999'],
  ['no end', orcFile({}).subarray(0, -9), 'cut off or damaged'],
])('a file with %s is refused', async (_, parts, reason) => {
  const path = save(Buffer.isBuffer(parts) ? parts : orcFile(parts));
  await expect(rows(path)).rejects.toMatchObject({ message: expect.stringContaining(reason) });
  await expect(rows(path)).rejects.toThrow(path);
});

const ZERO_INTEGERS = { 1: 1, 2: { 1: 0, 2: 0 } };
const ZERO_DECIMALS = { 1: 1, 6: { 1: '0', 2: '0' } };

test.each<[string, Parts, Fields, number, boolean]>([
  ['the first writer', {}, ZERO_INTEGERS, 0, false],
  ['the second writer', {}, ZERO_INTEGERS, 1, true],
  ['a writer that counted nothing', {}, { 1: 0, 10: 0 }, 9, false],
  ['ORC 1.5 for short decimals', decimal({ 5: 9, 6: 0 }, 0), ZERO_DECIMALS, 6, false],
  ['ORC 1.5 for long decimals', decimal({ 5: 19, 6: 0 }, 0), ZERO_DECIMALS, 6, true],
  ['later writers for short decimals', decimal({ 5: 9, 6: 0 }, 0), ZERO_DECIMALS, 7, true],
])('whether the statistics of %s prune', async (_, parts, statistics, version, prunes) => {
  const table = await harness.files(
    save(orcFile({ ...parts, footer: { 7: [{}, statistics] }, postscript: { 6: version } })),
  );
  const filters = [{ kind: 'compare', column: ['a'], op: '>', value: { type: 'INTEGER', text: '1' } }] as const;
  expect((await harness.plan(table, { filters })).splits).toHaveLength(prunes ? 0 : 1);
});
