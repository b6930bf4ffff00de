import { randomBytes } from 'node:crypto';
import { compressFrameSync } from 'lz4-napi';
import { beforeAll, expect, test } from 'vitest';
import { CODECS } from '../../../connectors/formats/arrow/codecs.ts';
import { damagedCopies, unlessRefused, useInputs } from './support.ts';

const { harness, python, bytesOf, rows } = useInputs();
const AS_TEXT = 'SELECT COLUMNS(*)::VARCHAR FROM scan';

// pyarrow writes each table as Parquet too, which the kernel reads by itself.
beforeAll(() =>
  python(`
import datetime as dt, decimal, random, uuid, pyarrow as pa, pyarrow.feather, pyarrow.parquet
random.seed(1)
text = lambda: random.choice(['', 'a', 'é😀', 'longer than a view holds, é', 'twelve bytes'])
small = lambda: random.randint(-99, 99)
money = lambda: decimal.Decimal(random.randint(-9999999, 9999999)) / 100
moment = lambda: dt.datetime(2020, 1, 1) + dt.timedelta(seconds=random.randint(-10**9, 10**9))
some = lambda make: None if random.random() < 0.2 else make()
several = lambda make, count=None: lambda: [some(make) for _ in range(count or random.randint(0, 3))]
words = pa.dictionary(pa.int8(), pa.string())
# A type, what makes its values, and the type for Parquet if that is another.
kinds = [(pa.int8(), small), (pa.uint64(), lambda: random.getrandbits(64)), (pa.int64(), lambda: -random.getrandbits(63)),
  (pa.float64(), random.random), (pa.bool_(), lambda: small() > 0), (pa.string(), text), (pa.large_string(), text),
  (pa.string_view(), text, pa.string()), (pa.binary(), lambda: random.randbytes(3)), (pa.binary(2), lambda: random.randbytes(2)),
  (pa.binary_view(), lambda: random.randbytes(14), pa.binary()), (pa.decimal128(38, 2), money),
  *[(wide(9, 2), money, pa.decimal128(9, 2)) for wide in (pa.decimal32, pa.decimal64, pa.decimal256)],
  *[(kind, lambda: moment().date()) for kind in (pa.date32(), pa.date64())],
  *[(kind, lambda: moment().time()) for kind in (pa.time32('s'), pa.time32('ms'), pa.time64('us'), pa.time64('ns'))],
  *[(pa.timestamp(unit, zone), moment) for unit in ('s', 'ms', 'us') for zone in (None, 'Asia/Tokyo')],
  *[(pa.timestamp('ns', zone), lambda: random.getrandbits(60)) for zone in (None, 'UTC')],
  (pa.uuid(), lambda: random.randbytes(16)), (words, text, pa.string()), (pa.dictionary(pa.int64(), pa.int32()), small, pa.int32()),
  (pa.list_(pa.string()), several(text)), (pa.large_list(pa.list_(pa.int8())), several(several(small))),
  (pa.list_(pa.int8(), 2), several(small, 2), pa.list_(pa.int8())), (pa.list_(words), several(text), pa.list_(pa.string())),
  (pa.struct([('a', pa.int8()), ('b c', words)]), lambda: {'a': some(small), 'b c': some(text)}, pa.struct([('a', pa.int8()), ('b c', pa.string())])),
  (pa.map_(pa.string(), pa.int8()), lambda: [(key, some(small)) for key in 'xy'])]
values = [[some(kind[1]) for _ in range(5000)] for kind in kinds]
def table(position): return pa.table({f'c{n}': pa.array(values[n], kind[position if len(kind) > 2 else 0]) for n, kind in enumerate(kinds)})
def write(name, batches, new=pa.ipc.new_stream, **options):
  with new(name, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
    for batch in batches: writer.write(batch)
# Parquet's times would have a zone.
texts = {field.name for field in table(2).schema if pa.types.is_time(field.type)}
as_parquet = [pa.array([value and str(value) for value in values[n]]) if f'c{n}' in texts else column for n, column in enumerate(table(2).columns)]
pa.parquet.write_table(pa.table(as_parquet, table(2).column_names), 'all.parquet')
for codec in ('uncompressed', 'lz4', 'zstd'): pa.feather.write_feather(table(0), codec + '.feather', compression=codec, chunksize=2101)
write('stream', table(0).to_batches(999), compression='zstd')
write('legacy.arrows', table(0).to_batches(), use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
tiny = table(0).slice(0, 4).to_batches()
write('tiny.arrow', tiny, pa.ipc.new_file)
write('tiny-lz4.arrow', tiny, compression='lz4')
write('tiny-zstd.arrow', tiny, compression='zstd')
keyed = lambda keys, words: pa.record_batch({'w': pa.DictionaryArray.from_arrays(pa.array(keys, pa.int8()), pa.array(words, pa.string()))})
growing = [keyed([0, None], ['a']), keyed([2, 1, 0], ['a', None, 'c']), keyed([3], ['a', None, 'c', 'd'])]
write('deltas.arrow', growing, pa.ipc.new_file, emit_dictionary_deltas=True)
write('deltas.arrows', growing + [keyed([0], ['z']), keyed([None], [])], emit_dictionary_deltas=True)
write('rare.arrow', [pa.record_batch({'u': pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
  'r': pa.RunEndEncodedArray.from_arrays([1], ['a']), 'v': pa.array([[1]], pa.list_view(pa.int8())), 'n': pa.nulls(1),
  'h': pa.array([1.5]).cast(pa.float16()), 'd': pa.array([90_000_001_000], pa.duration('ns')), 'fine': pa.array([1], pa.duration('ns')),
  'N': pa.array([7])})])
write('a.ipc', [pa.record_batch({'id': pa.array([1], pa.int8()), 'x': [1.5]})])
write('b.ipc', [pa.record_batch({'x': [b'1'], 'ID': [2**40], 'more': ['m']})])
write('text.arrow', [pa.record_batch({'s': ['abc', 'de']})] * 2, pa.ipc.new_file)
for codec in ('lz4', 'zstd'): write(codec + '-long', [pa.record_batch({'b': pa.repeat(b'x' * 1000, 140_000)})], compression=codec)
write('none.arrow', [pa.table({'a': [1]}).slice(0, 0)], pa.ipc.new_file)
pa.feather.write_feather(pa.table({'a': [1]}), 'old.feather', version=1)`),
);

test.each(['uncompressed.feather', 'lz4.feather', 'zstd.feather', 'stream', 'legacy.arrows'])(
  '%s has the values that pyarrow wrote',
  async (name) => {
    const table = await harness.files(name, { piece_size: 1 });
    const expected = await harness.kernel.rows(
      `WITH scan AS (FROM '${harness.directory}/all.parquet') ${AS_TEXT}`,
      harness.context.statement,
    );
    const found = await harness.scanRows(table, { sql: AS_TEXT, oneByOne: name !== 'stream' });
    expect(found.length).toBe(5000);
    for (const [index, row] of found.entries()) {
      if (JSON.stringify(row) !== JSON.stringify(expected[index])) expect(row).toEqual(expected[index]);
    }
    expect(await harness.scanRows(table, { columns: [], sql: 'SELECT count(*)::INT n FROM scan' })).toEqual([
      { n: 5000 },
    ]);
  },
);

test.each([true, false])('dictionaries grow and are replaced, with each batch read alone: %s', async (oneByOne) => {
  const words = async (name: string) =>
    (await harness.scanRows(await harness.files(name, { piece_size: 1 }), { oneByOne })).map(({ w }) => w);
  expect(await words('deltas.arrow')).toEqual(['a', null, 'c', null, 'a', 'd']);
  expect(await words('deltas.arrows')).toEqual(['a', null, 'c', null, 'a', 'd', 'z', null]);
});

test('a column that cannot be read leaves the others readable', async () => {
  const table = await harness.files('rare.arrow');
  const read = (...columns: string[]) => harness.scanRows(table, { columns, sql: AS_TEXT });
  expect(await read('n', 'h', 'd', 'N_1')).toEqual([{ n: null, h: '1.5', d: '00:01:30.000001', N_1: '7' }]);
  await expect(read('u')).rejects.toThrow('its column "u" is a union');
  await expect(read('fine')).rejects.toThrow('a duration has nanoseconds');
});

test('columns match by name across files, and widen', async () => {
  const table = await harness.files('*.ipc', { filename: true });
  expect(await harness.scanRows(table, { columns: ['id', 'more', 'filename'], sql: AS_TEXT })).toEqual([
    { id: '1', more: null, filename: 'a.ipc' },
    { id: '1099511627776', more: 'm', filename: 'b.ipc' },
  ]);
  await expect(harness.scanRows(table)).rejects.toThrow(/"x" is DOUBLE in .*a.ipc' and BLOB in/);
});

test("a file's schema is its footer's, as Polars writes the first copy without its length", async () => {
  const bytes = bytesOf('text.arrow');
  bytes.copyWithin(8, 16, 16 + bytes.readInt32LE(12));
  expect((await rows(harness.write('polars.arrow', bytes))).map(({ s }) => s)).toEqual(['abc', 'de', 'abc', 'de']);
});

test.each(['lz4', 'zstd'])('a %s buffer of 140 MB is read, but not if it claims to be small', async (codec) => {
  const sql = 'SELECT sum(octet_length(b))::INT n FROM scan';
  expect(await rows(`${codec}-long`, sql)).toEqual([{ n: 140_000_000 }]);
  const bytes = bytesOf(`${codec}-long`);
  // The length, and then the codec's magic number.
  bytes.writeBigInt64LE(
    1000n,
    bytes.indexOf(codec === 'lz4' ? '003b58080000000004224d18' : '003b58080000000028b52ffd', 0, 'hex'),
  );
  await expect(rows(harness.write('lying.arrow', bytes))).rejects.toThrow('does not unpack to its size');
});

test('a file without rows has its columns', async () => {
  expect((await harness.files('none.arrow')).columns).toEqual([{ name: 'a', type: 'BIGINT' }]);
  expect(await rows('none.arrow')).toEqual([]);
});

function replaced(name: string, old: string, by: string) {
  const bytes = bytesOf(name);
  bytes.write(by, bytes.lastIndexOf(old, undefined, 'latin1'), 'latin1');
  return bytes;
}

test.each<[string, () => Buffer, RegExp]>([
  ['a cut-off file', () => bytesOf('lz4.feather').subarray(0, -100), /its footer is missing/],
  ['a cut-off stream', () => bytesOf('stream').subarray(0, -100), /unexpected end/],
  ['two streams', () => Buffer.concat([bytesOf('a.ipc'), bytesOf('a.ipc')]), /more follows the end/],
  [
    'an offset past its texts',
    () => replaced('text.arrow', '\x03\0\0\0\x05', '\x03\0\0\0\x7f'),
    /offset points outside/,
  ],
  ['invalid UTF-8', () => replaced('text.arrow', 'abc', 'ab\xc3\xa9'), /not valid UTF-8/],
  [
    'a key outside its dictionary',
    () => replaced('deltas.arrows', '\x02\x01\0\0\0\0\0\0', '\x03'),
    /not in its dictionary/,
  ],
  ['a buffer of 1 TB', () => replaced('tiny-zstd.arrow', '\0\0\0\x28\xb5\x2f\xfd', '\x01'), /more than 2 GiB/],
  ['Feather 1', () => bytesOf('old.feather'), /Feather file of version 1/],
  ['text', () => Buffer.from('a,b\n1,2\n'), /Arrow file is cut off or damaged/],
])('%s is an error', async (_, content, message) => {
  await expect(rows(harness.write('bad.arrow', content()))).rejects.toThrow(message);
});

test.each(['tiny.arrow', 'tiny-lz4.arrow', 'tiny-zstd.arrow'])(
  'damage to %s gives rows or an error that names it',
  async (name) => {
    for (const copy of damagedCopies(bytesOf(name), 30)) {
      const path = harness.write('fuzzed.arrow', copy);
      await unlessRefused(rows(path, 'SELECT sum(hash(*COLUMNS(*))) FROM scan'), 'fuzzed.arrow');
    }
  },
);

test('batches of many vectors keep their dictionaries, NULLs and nested values', async () => {
  await python(`
import pyarrow as pa, pyarrow.feather, pyarrow.parquet
ids = range(30000)
words = [None if n % 7 == 0 else f'a rather long word {n % 3000}' for n in ids]
table = pa.table({'id': ids, 'word': pa.array(words).dictionary_encode(), 'flag': [None if n % 5 == 0 else n % 3 == 0 for n in ids],
  'list': [None if n % 11 == 0 else [{'w': words[n]}] * (n % 3) for n in ids], 'pair': pa.array([[n, None] for n in ids], pa.list_(pa.int32(), 2))})
pa.feather.write_feather(table, 'long.feather', chunksize=9000)
pa.parquet.write_table(table, 'long.parquet')`);
  const sql = 'SELECT COLUMNS(*)::VARCHAR FROM scan WHERE id % 13 <> 0';
  const [found, expected] = [await rows('long.feather', sql), await rows('long.parquet', sql)];
  expect(found).toHaveLength(27_692);
  expect(found).toEqual(expected);
});

test.each([{}, { contentChecksum: true }, { blockChecksums: true }])(
  'an LZ4 frame with %j unpacks',
  async (options) => {
    const [unpackLz4] = CODECS;
    // The random part is stored as it is.
    const bytes = Buffer.concat([Buffer.alloc(5 << 20, 'springbok'), randomBytes(5 << 20)]);
    const frame = compressFrameSync(bytes, options);
    const target = Buffer.alloc(bytes.length);
    expect(await unpackLz4(frame, target)).toBe(bytes.length);
    expect(target.equals(bytes)).toBe(true);

    const lengthOrError = (into: Buffer) => unpackLz4(frame, into).catch((error) => error);
    const guarded = Buffer.alloc(2000);
    expect(await lengthOrError(guarded.subarray(0, 1000))).not.toBe(1000);
    expect(guarded.subarray(1000).some(Boolean)).toBe(false);
    frame[frame.length - 100] ^= 1;
    if (Object.keys(options).length > 0) expect(await lengthOrError(target)).toBeInstanceOf(Error);
  },
);
