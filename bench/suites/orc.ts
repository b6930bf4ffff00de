import { basename, dirname, join } from 'node:path';
import { runPython } from '../../test/connectors/inputs/support.ts';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { onFiles, onTables, tpcData } from '../data/tpc.ts';
import type { Tables } from '../engines/engine.ts';
import { daemons, embedded, PASSES_UNTIL_HOT } from '../engines/springbok.ts';
import { trino } from '../engines/trino.ts';
import type { Query, Suite, Target } from '../harness/suite.ts';

/** Each Parquet file as one of ORC, with Hive's defaults: zlib in chunks of 256 KiB, dictionaries, and stripes of 64 MiB. */
async function asOrc(tables: Tables): Promise<Tables> {
  const source = dirname(Object.values(tables)[0]);
  const script = `
import pathlib, pyarrow.orc, pyarrow.parquet
for file in pathlib.Path(${JSON.stringify(source)}).glob('*/*.parquet'):
  pathlib.Path(file.parent.name).mkdir(exist_ok=True)
  pyarrow.orc.write_table(pyarrow.parquet.read_table(file), f'{file.parent.name}/{file.stem}.orc',
    compression='zlib', compression_block_size=1 << 18, dictionary_key_size_threshold=0.8)`;
  const root = await cachedFolder(`${basename(source)}-orc`, (folder) => runPython(script, folder));
  return Object.fromEntries(Object.keys(tables).map((table) => [table, join(root, table)]));
}

export const orc: Suite = {
  scales: [1],
  async plan(scale) {
    const { tables, queries } = await tpcData('tpch', scale);
    const orcTables = await asOrc(tables);
    const onParquet = onFiles(tables);
    const onOrc = (query: Query): string => onFiles(orcTables)(query).replaceAll("*.parquet'", "*.orc'");
    const ours = [embedded, daemons].map((setUp) => [setUp(onOrc), setUp(onParquet)]);
    return {
      title: `TPC-H SF${scale} as ORC`,
      queries,
      referenceOf: onParquet,
      contenders: [
        ...ours.flatMap(([own, { name, label, ...onOther }]) => [
          { ...own, warmups: PASSES_UNTIL_HOT },
          { ...onOther, name: `${name}_parquet`, label: `${label}, Parquet`, warmups: PASSES_UNTIL_HOT },
        ]),
        trino(onTables, tables, {}, orcTables),
      ],
      targets: ours.flatMap(([{ name: of, label }]): Target[] => [
        { title: `${label}, first pass, of Trino's`, of, to: 'trino', measure: 'firstMs', atMost: 1 },
        { title: `${label}, first pass, of its own on Parquet`, of, to: `${of}_parquet`, measure: 'firstMs' },
        // Equal, but for the noise of a run.
        { title: `${label}, hot, of its time on Parquet`, of, to: `${of}_parquet`, atMost: 1.1 },
      ]),
      warmups: 1,
      runs: 3,
    };
  },
};
