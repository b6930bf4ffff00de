import type { Suite } from '../harness/suite.ts';
import { changes } from './changes.ts';
import { csv } from './csv.ts';
import { doors } from './doors.ts';
import { everyday } from './everyday.ts';
import { mongodb, postgres } from './federation.ts';
import { hdfs, mapreduce } from './hadoop.ts';
import { inputs } from './inputs.ts';
import { lakes, partition } from './lakes.ts';
import { orc } from './orc.ts';
import { growth, scaleout } from './scaling.ts';
import { clients, latency, short, startup } from './short-queries.ts';
import { shuffled, star, tpcds, tpch } from './warehouse.ts';

/** In the order of the report. */
export const SUITES: Readonly<Record<string, Suite>> = {
  tpch,
  shuffled,
  tpcds,
  star,
  hdfs,
  mapreduce,
  scaleout,
  growth,
  postgres,
  mongodb,
  csv,
  inputs,
  everyday,
  doors,
  changes,
  lakes,
  orc,
  partition,
  startup,
  latency,
  short,
  clients,
};
