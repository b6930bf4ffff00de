import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { tableFromArrays } from 'apache-arrow';
import { expect, it } from 'vitest';
import { KernelError, SpringbokError } from '../../base/index.ts';
import { readFrames, writeFrames } from '../../impalad/http/frames.ts';

const { signal } = new AbortController();
const [batch] = tableFromArrays({ n: Int32Array.of(1, 2, 3) }).batches;

async function* twoBatches(failure?: Error) {
  yield { batch };
  yield { batch };
  if (failure) throw failure;
}

function encode(failure?: Error) {
  const output = new PassThrough();
  void writeFrames(output, twoBatches(failure), signal);
  return buffer(output);
}

async function decode(bytes: Buffer, chunkBytes = bytes.length) {
  async function* chunks() {
    for (let start = 0; start < bytes.length; start += chunkBytes) yield bytes.subarray(start, start + chunkBytes);
  }
  const values = [];
  for await (const item of readFrames(chunks(), 'a daemon')) values.push(...item.batch.getChild('n'));
  return values;
}

it.each([1, 7, 10_000])('gives the same rows in chunks of %i bytes', async (chunkBytes) => {
  expect(await decode(await encode(), chunkBytes)).toEqual([1, 2, 3, 1, 2, 3]);
});

it('fails wherever a stream is cut', async () => {
  const bytes = await encode();
  for (let length = 0; length < bytes.length; length++) {
    await expect(decode(bytes.subarray(0, length))).rejects.toThrow('The rows from a daemon ended early');
  }
});

it("carries the sender's error after its rows", async () => {
  const bytes = await encode(new SpringbokError('BAD_DATA', 'line 7 is cut off'));
  await expect(decode(bytes)).rejects.toMatchObject({ code: 'BAD_DATA', message: 'line 7 is cut off' });
});

it("carries the fields of a kernel's error", async () => {
  const fields = { kind: 'Binder', problem: 'Binder Error: no x', excerpt: '\n\nLINE 1: SELECT x' };
  const error = await decode(await encode(new KernelError('INVALID_QUERY', fields))).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KernelError);
  expect(error).toMatchObject({ ...fields, code: 'INVALID_QUERY', message: fields.problem + fields.excerpt });
});

it('stops asking for batches while nobody reads', async () => {
  let produced = 0;
  async function* endless() {
    for (;;) yield { batch, count: ++produced };
  }
  const stop = new AbortController();
  const writing = writeFrames(new PassThrough({ highWaterMark: 1024 }), endless(), stop.signal);
  for (let turn = 0; turn < 50; turn++) await setImmediate();
  expect(produced).toBeLessThan(20);
  stop.abort();
  await writing;
});
