import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SpringbokError } from '../../../base/index.ts';
import { pythonWith } from '../../services/support/python.ts';
import { run } from '../../services/support/tools.ts';
import { useHarness } from '../harness.ts';

const JUDGES = ['pyarrow==21.0.0', 'openpyxl==3.1.5'];

/** Runs a script in a folder, with pyarrow and openpyxl at hand. Gives what it prints. */
export async function runPython(script: string, cwd: string) {
  const { python, env } = await pythonWith(JUDGES.join('-').replaceAll('==', '-'), JUDGES);
  return run([python, '-c', script], { cwd, env });
}

/** A harness for files that Python's libraries write. */
export function useInputs() {
  const harness = useHarness();
  return {
    harness,
    python: (script: string) => runPython(script, harness.directory),
    bytesOf: (name: string) => readFileSync(join(harness.directory, name)),
    async rows(location: string, sql?: string, options: Record<string, unknown> = {}, format?: string) {
      return harness.scanRows(await harness.files(location, options, { format }), { sql });
    },
  };
}

/** Seeded copies of some bytes, each cut short or with a few bytes changed. `FUZZ_CASES` makes a long run. */
export function* damagedCopies(bytes: Buffer, count: number): Generator<Buffer> {
  let state = Number(process.env.FUZZ_SEED ?? 1);
  const below = (limit: number) => {
    state = (state * 48_271) % 0x7fffffff;
    return state % limit;
  };
  for (let left = Number(process.env.FUZZ_CASES ?? count); left > 0; left--) {
    const copy = Buffer.from(below(10) === 0 ? bytes.subarray(0, 1 + below(bytes.length - 1)) : bytes);
    for (let changes = copy.length < bytes.length ? 0 : 1 + below(3); changes > 0; changes--) {
      const at = below(copy.length);
      copy[at] = [0, 0x7f, 0xff, below(256), copy[at] ^ (1 << below(8))][below(5)];
    }
    yield copy;
  }
}

/** Gives undefined for an error that is meant for users and names the file, and throws any other. */
export function unlessRefused<T>(reading: Promise<T>, name: string): Promise<T | undefined> {
  return reading.catch((error: unknown) => {
    if (error instanceof SpringbokError && error.code !== 'INTERNAL' && error.message.includes(name)) return undefined;
    throw error;
  });
}
