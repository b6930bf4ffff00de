import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, test } from 'vitest';
import { decompress } from '../../../connectors/storage/compression/decompress.ts';
import { container, record } from '../avro/containers.ts';
import { damagedCopies, unlessRefused, useInputs } from './support.ts';

const { harness, python, bytesOf, rows } = useInputs();
const SAMPLES = ['empty', 'one', 'runs', 'noise', 'skewed', 'periodic', 'small'];

function unpack(bytes: Buffer, chunkBytes = 70_001) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, at) =>
    bytes.subarray(at * chunkBytes, (at + 1) * chunkBytes),
  );
  return buffer(decompress(Readable.from(chunks), 'bzip2', 'a.bz2'));
}

beforeAll(() =>
  python(`
import bz2, random
random.seed(1)
samples = dict(empty=b'', one=b'x', noise=random.randbytes(2_700_000), periodic=b'abc' * 50_000,
  runs=b''.join(bytes([n % 251]) * n for n in range(1100)), small=str(list(range(300))).encode() + b' ' * 600,
  skewed=bytes(min(255, int(random.expovariate(0.4))) for _ in range(250_000)))
for name, data in samples.items():
  open(name, 'wb').write(data)
  open(name + '.bz2', 'wb').write(bz2.compress(data, 9 if name == 'noise' else 1))
def streams(text, size): return b''.join(bz2.compress(text[at:at + size].encode()) for at in range(0, len(text), size))
csv = 'id,note\\n' + ''.join(f'{n},"é\\n{n}"\\n' for n in range(30_000))
open('notes.csv.bz2', 'wb').write(streams(csv, 100_001) + bz2.compress(b''))
open('events', 'wb').write(streams(''.join('{"id":%d}\\n' % n for n in range(1000)), 5000))
open('bomb.csv.bz2', 'wb').write(bz2.compress(b'1' * 10_000_000) * 10_000)`),
);

test.each(SAMPLES)('unpacks what libbz2 made of %s bytes', async (name) => {
  expect((await unpack(bytesOf(`${name}.bz2`))).equals(bytesOf(name))).toBe(true);
});

test("unpacks a block that Hadoop's writer has randomised", async () => {
  const packed = readFileSync(new URL('randomised.bz2', import.meta.url));
  expect(packed[14] & 0x80).toBe(0x80);
  expect((await unpack(packed)).equals(Buffer.from('1,abc\n'.repeat(60_000)))).toBe(true);
});

test('reads every stream of a CSV file, in splits', async () => {
  const table = await harness.files('notes.csv.bz2', { piece_size: 100_000 });
  const sql = "SELECT count(*)::INT n FROM scan WHERE note = E'é\\n' || id";
  const counts = await harness.scanRows(table, { sql, oneByOne: true });
  expect(counts.length).toBeGreaterThan(1);
  expect(counts.reduce((sum, { n }) => sum + Number(n), 0)).toBe(30_000);
});

test('finds JSON in a file with no extension', async () => {
  expect(await rows('events', 'SELECT sum(id)::INT n FROM scan')).toEqual([{ n: 499_500 }]);
});

test.each<[string, (bytes: Buffer) => Buffer]>([
  ['cut off', (bytes) => bytes.subarray(0, -20)],
  ['followed by other bytes', (bytes) => Buffer.concat([bytes, Buffer.from('1,2\n')])],
  ['changed', (bytes) => Buffer.from(bytes).fill(7, 30_000, 30_001)],
])('a file that is %s is an error, each time', async (_, damage) => {
  const path = harness.write('damaged.csv.bz2', damage(bytesOf('notes.csv.bz2')));
  for (const _ of [1, 2])
    await expect(rows(path)).rejects.toThrow(/damaged.csv.bz2': its bzip2 data is cut off or damaged/);
});

test('an Avro block may be packed with it', async () => {
  const packed = await python('import bz2; print(bz2.compress(bytes([2, 4])).hex())');
  const path = harness.write(
    'a.avro',
    container(record({ n: 'int' }), [[2, Buffer.from(packed.trim(), 'hex')]], 'bzip2'),
  );
  expect((await rows(path)).flatMap(Object.values)).toEqual([1, 2]);
});

test('a bomb of 100 GB is refused', async () => {
  await expect(rows('bomb.csv.bz2')).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});

test('damage gives an error or the right bytes', async () => {
  for (const copy of damagedCopies(bytesOf('small.bz2'), 1000)) {
    expect((await unlessRefused(unpack(copy), 'a.bz2'))?.equals(bytesOf('small'))).not.toBe(false);
  }
});
