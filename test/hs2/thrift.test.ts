import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as t from '../../connectors/thrift/index.ts';
import { encodeMessage, KIND, openMessage } from '../../connectors/thrift/message.ts';

const { optional, required, struct } = t;
const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const HEAD = '80010001 00000001 66 00000007';
const header = { kind: KIND.call, name: 'f', sequence: 7 };
const split = (bytes: Buffer, limit = 2 ** 20) => [...new t.MessageSplitter(limit).push(bytes)];

const Inner = struct({ flag: required(1, t.bool), tiny: required(2, t.i8), ratio: required(3, t.double) });
const Everything = struct({
  name: required(1, t.string),
  big: required(2, t.i64),
  inner: required(3, t.list(Inner)),
  byName: required(4, t.map(t.string, { ...t.list(t.i16), wire: t.WIRE.set })),
  bytes: required(5, t.binary),
  last: required(300, t.i32),
});
const everything = fc.record(
  {
    name: fc.string({ unit: 'grapheme' }),
    big: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
    inner: fc.array(fc.record({ flag: fc.boolean(), tiny: fc.integer({ min: -128, max: 127 }), ratio: fc.double() })),
    byName: fc.array(fc.tuple(fc.string(), fc.array(fc.nat(32767)))).map((entries) => new Map(entries)),
    bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    last: fc.integer(),
  },
  { noNullPrototype: true },
);

describe('the binary protocol', () => {
  it('writes the bytes that the specification gives', () => {
    const type = struct({ a: required(1, t.i64), b: optional(2, t.list(t.string)), c: optional(3, t.bool) });
    expect(encodeMessage(header, type, { a: -2n, b: ['é'] })).toEqual(
      hex(`${HEAD} 0a0001 fffffffffffffffe 0f0002 0b 00000001 00000002 c3a9 00`),
    );
  });

  it('reads messages back wherever the stream is cut, and skips unknown fields', () => {
    const property = fc.property(
      fc.array(everything, { maxLength: 3 }),
      fc.integer({ min: 1, max: 400 }),
      (values, step) => {
        const stream = Buffer.concat(values.map((value) => encodeMessage(header, Everything, value)));
        const splitter = new t.MessageSplitter(2 ** 20);
        const messages: Buffer[] = [];
        for (let at = 0; at < stream.length; at += step)
          messages.push(...splitter.push(stream.subarray(at, at + step)));
        expect(splitter.isBetweenMessages).toBe(true);
        expect(messages.map((message) => Everything.read(openMessage(message).body))).toEqual(values);
        const Few = struct({ last: required(300, t.i32), otherType: optional(1, t.i64) });
        expect(messages.map((message) => Few.read(openMessage(message).body))).toEqual(
          values.map(({ last }) => ({ last })),
        );
      },
    );
    fc.assert(property, { seed: 1 });
  });

  it.each([
    ['a long string', `${HEAD} 0b0001 7fffffff`, 'larger than 1 MiB'],
    ['a long list', `${HEAD} 0f0001 0c 7fffffff`, 'larger than 1 MiB'],
    ['a negative length', `${HEAD} 0d0001 0b0b ffffffff`, 'negative'],
    ['deep nesting', `${HEAD} ${'0c0001'.repeat(65)}`, 'more than 64 deep'],
    ['an unknown type', `${HEAD} 630001`, 'no type 99'],
    ['HTTP', Buffer.from('GET / HTTP/1.1').toString('hex'), 'not in the binary protocol'],
  ])('refuses %s without waiting for the rest', (_, bytes, reason) => {
    expect(() => split(hex(bytes))).toThrow(reason);
  });
});

describe('a client and a service', () => {
  const twice = t.method('twice', { n: required(1, t.i64) }, t.i64, { TooLarge: 1 });

  async function clientOf(reply: (message: Buffer) => Promise<Buffer> | Buffer) {
    const server = createServer(async (socket) => {
      for await (const message of t.readMessages(socket, 1024)) socket.write(await reply(message));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
    onTestFinished(() => {
      socket.end();
      server.close();
    });
    return new t.ThriftClient(socket, 1024);
  }

  it('answers overlapping calls in turn, and goes on after an exception', async () => {
    const ping = t.method('ping', {}, t.nothing);
    const handlers = [t.handler(twice, ({ n }) => 2n * n), t.handler(ping, () => undefined)];
    const client = await clientOf((message) => t.answer(handlers, message));
    await expect(client.call(t.method('other', {}, t.i32), {})).rejects.toMatchObject({
      type: t.FAILURE.unknownMethod,
    });
    await expect(client.call(t.method('twice', {}, t.i64), {})).rejects.toThrow('lacks the field n');
    const calls = [client.call(twice, { n: 2n ** 61n }), client.call(ping, {}), client.call(twice, { n: -1n })];
    expect(await Promise.all(calls)).toEqual([2n ** 62n, undefined, -2n]);
  });

  it('throws a declared exception', async () => {
    const Thrown = struct({ error: required(1, struct({ message: required(1, t.string) })) });
    const client = await clientOf((message) =>
      encodeMessage({ ...openMessage(message), kind: KIND.reply }, Thrown, { error: { message: 'No' } }),
    );
    await expect(client.call(twice, { n: 1n })).rejects.toMatchObject({ exception: 'TooLarge', message: 'No' });
  });
});
