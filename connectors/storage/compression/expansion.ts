import { cannotRead } from '../failures.ts';

const FREE_MEGABYTES = 256;
const MAX_RATIO = 500;

/** Refuses a bomb. Tables rarely pack to less than a fiftieth, while deflate reaches a thousandth and bzip2 a millionth. */
export function checkExpansion(location: string, packedBytes: number, unpackedBytes: number): void {
  if (unpackedBytes <= Math.max(FREE_MEGABYTES << 20, MAX_RATIO * packedBytes)) return;
  const problem = `it unpacks to more than ${FREE_MEGABYTES} MiB and ${MAX_RATIO} times its size`;
  throw cannotRead('LIMIT_EXCEEDED', location, `${problem}. If you trust it, unpack it first`);
}
