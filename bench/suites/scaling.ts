import { onFiles, tpcData } from '../data/tpc.ts';
import { daemons, library, NO_HOT_TIER } from '../engines/springbok.ts';
import type { Contender, Suite } from '../harness/suite.ts';

const MEMORY = '2GB';

export const scaleout: Suite = {
  scales: [10],
  async plan(scale) {
    const { tables, queries } = await tpcData('tpch', scale);
    const sqlOf = onFiles(tables);
    return {
      title: `Scale-out, TPC-H SF${scale}`,
      queries,
      referenceOf: sqlOf,
      contenders: [2, 4, 8].map((count) => ({
        name: `daemons${count}`,
        label: `Springbok, ${count} daemons`,
        sqlOf,
        start: library({ daemons: count, threads: 1, memory: MEMORY, ...NO_HOT_TIER }),
      })),
      targets: [2, 4].map((count) => ({
        title: `The busiest daemon's CPU time falls from ${count} to ${2 * count} daemons`,
        of: `daemons${count}`,
        to: `daemons${2 * count}`,
        measure: 'busiestCpuMs',
        atLeast: 1.8,
      })),
      warmups: 0,
      runs: 1,
    };
  },
};

export const growth: Suite = {
  scales: [10],
  async plan(scale) {
    const contenderAt = async (name: string, size: number): Promise<Contender> => {
      const sqlOf = onFiles((await tpcData('tpch', size)).tables);
      return {
        ...daemons(sqlOf, { memory: MEMORY, ...NO_HOT_TIER }),
        name,
        label: `Springbok, SF${size}`,
        referenceOf: sqlOf,
      };
    };
    const { tables, queries } = await tpcData('tpch', scale);
    const tenth = Number((scale / 10).toPrecision(12));
    return {
      title: `TPC-H SF${scale} against SF${tenth}, on 2 daemons of ${MEMORY}`,
      queries,
      referenceOf: onFiles(tables),
      contenders: [await contenderAt('small', tenth), await contenderAt('large', scale)],
      targets: [{ title: 'Ten times the data, of the time', of: 'large', to: 'small', atMost: 11 }],
      warmups: 0,
      runs: 2,
    };
  },
};
