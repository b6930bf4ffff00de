import { SpringbokError } from '../../kernel/index.ts';
import type { Format } from './format.ts';

// Formats load on first use, which keeps the start quick.
const FORMAT_MODULES: ReadonlyMap<string, () => Promise<{ readonly format: Format }>> = new Map(
  Object.entries({
    parquet: () => import('./parquet/index.ts'),
    csv: () => import('./csv/index.ts'),
    delimited: () => import('./delimited/index.ts'),
    json: () => import('./json/index.ts'),
    excel: () => import('./excel/index.ts'),
    avro: () => import('./avro/index.ts'),
  }),
);

export async function formatNamed(name: string): Promise<Format> {
  const load = FORMAT_MODULES.get(name);
  if (!load) throw new SpringbokError('INTERNAL', `There is no file format named ${name}`);
  return (await load()).format;
}
