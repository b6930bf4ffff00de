export const SYNC = Buffer.from('a marker of sync');

export function long(value: number | bigint) {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.of(...bytes, Number(rest));
}

export const string = (text: string | Buffer) => Buffer.concat([long(Buffer.byteLength(text)), Buffer.from(text)]);
export const double = (value: number) => Buffer.from(Float64Array.of(value).buffer);

export function record(fields: Record<string, unknown>, name = 'Row') {
  return { type: 'record', name, fields: Object.entries(fields).map(([name, type]) => ({ name, type })) };
}

/** A container file. Each block is its number of rows, then its bytes. */
export function container(schema: unknown, blocks: [number, ...Buffer[]][], codec = 'null', more: string[] = []) {
  const metadata = ['avro.schema', JSON.stringify(schema), 'avro.codec', codec, ...more].map(string);
  const body = blocks.flatMap(([rows, ...bytes]) => [long(rows), string(Buffer.concat(bytes)), SYNC]);
  return Buffer.concat([Buffer.from('Obj\x01'), long(metadata.length / 2), ...metadata, long(0), SYNC, ...body]);
}
