import { delimiter, join } from 'node:path';
import { condaFiles } from '../../test/services/support/conda.ts';
import { LOOPBACK } from '../../test/services/support/network.ts';
import type { Contender } from '../harness/suite.ts';
import { type Tables, THREADS, workerFile } from './engine.ts';
import { java, opening } from './jvm.ts';
import { startWorker } from './worker.ts';

const VERSION = '4.1.2';
const OPENED = 'java.lang java.lang.invoke java.io java.net java.nio java.util sun.nio.ch sun.util.calendar';
const SETTINGS = {
  'spark.master': `local[${THREADS}]`,
  'spark.ui.enabled': 'false',
  'spark.driver.host': LOOPBACK,
  'spark.driver.bindAddress': LOOPBACK,
  // Its tuning guide advises two or three tasks for each core. The default is 200.
  'spark.sql.shuffle.partitions': 2 * THREADS,
};

/** What a table format needs. Its jars go after Spark's own. */
export interface SparkExtension {
  readonly jars: readonly string[];
  readonly settings: Readonly<Record<string, string>>;
}

export function spark(sqlOf: Contender['sqlOf'], tables: Tables, extension?: SparkExtension): Contender {
  return {
    name: 'spark',
    label: `Spark ${VERSION}`,
    isPeer: true,
    sqlOf,
    async start(sandbox) {
      const jars = join(await condaFiles('pyspark', VERSION), 'pyspark', 'jars', '*');
      const program = [
        '-cp',
        [jars, ...(extension?.jars ?? [])].join(delimiter),
        workerFile('SparkWorker.java'),
        JSON.stringify(tables),
      ];
      return startWorker(
        [...java(sandbox, opening(OPENED), { ...SETTINGS, ...extension?.settings }), ...program],
        sandbox,
        {
          SPARK_LOCAL_IP: LOOPBACK,
        },
      );
    },
  };
}
