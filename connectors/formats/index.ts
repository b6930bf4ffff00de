import { SpringbokError } from '../../base/index.ts';
import { loadOnce } from '../../base/load-once.ts';
import type { Format } from './format.ts';

// Formats load on first use, which keeps the start quick.
const FORMAT_MODULES: ReadonlyMap<string, () => Promise<{ readonly format: Format }>> = new Map(
  Object.entries({
    parquet: loadOnce(() => import('./parquet/index.ts')),
    csv: loadOnce(() => import('./csv/index.ts')),
    delimited: loadOnce(() => import('./delimited/index.ts')),
    lines: loadOnce(() => import('./log/lines.ts')),
    log: loadOnce(() => import('./log/index.ts')),
    regex: loadOnce(() => import('./log/regex-table.ts')),
    xml: loadOnce(() => import('./xml/index.ts')),
    json: loadOnce(() => import('./json/index.ts')),
    excel: loadOnce(() => import('./excel/index.ts')),
    avro: loadOnce(() => import('./avro/index.ts')),
    arrow: loadOnce(() => import('./arrow/index.ts')),
  }),
);

export async function formatNamed(name: string): Promise<Format> {
  const load = FORMAT_MODULES.get(name);
  if (!load) throw new SpringbokError('INTERNAL', `There is no file format named ${name}`);
  return (await load()).format;
}
