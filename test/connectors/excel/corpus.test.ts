import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { useHarness } from '../harness.ts';

const corpus = process.env.SPRINGBOK_CORPUS;
const harness = useHarness();

it.skipIf(!corpus).each(['excel', 'avro'])('reads the public %s files with their row counts', async (format) => {
  const listing = readFileSync(join(corpus, format, 'expected.tsv'), 'utf8');
  for (const line of listing.trimEnd().split('\n')) {
    const [name, rows, sheet] = line.split('\t');
    const table = await harness.files(join(corpus, format, name), sheet ? { sheet } : {});
    expect(await harness.scanRows(table), line).toHaveLength(Number(rows));
  }
});
