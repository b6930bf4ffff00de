import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ICEBERG_VERSION } from '../iceberg.ts';
import { ALONE, dependency, mavenJars, pomOf } from '../support/maven.ts';
import { LOOPBACK } from '../support/network.ts';
import { pythonWith } from '../support/python.ts';
import { run } from '../support/tools.ts';
import { LOCAL_SPARK, sparkProgram } from './installation.ts';

const POM = pomOf([
  dependency(`org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:${ICEBERG_VERSION}`, ALONE),
  dependency('io.delta:delta-spark_4.1_2.13:4.4.1'),
]);

/** What Spark needs for Iceberg and Delta Lake. They go after Spark's own jars, as Delta brings an older Jackson. */
export const lakeJars = (): Promise<string> => mavenJars('spark-lakes', POM);

export const lakePython = () =>
  pythonWith('pyiceberg-0.12.0-deltalake-1.7.0', [
    'pyiceberg[sql-sqlite,pyarrow,pyiceberg-core]==0.12.0',
    'deltalake==1.7.0',
  ]);

/** A statement of Spark's, or a call of Iceberg's Java API: see LakeScript.java. */
export type LakeStep =
  | string
  | { table: string; deleteBy: string[]; rows: string; partition?: string }
  | { table: string; addColumn: string; type: string; initial: string };

/** Runs steps in a Spark whose catalog `ice` keeps Iceberg tables in `folder/iceberg`. A start takes seconds, so run many at once. */
export async function runLakeSpark(folder: string, steps: readonly LakeStep[]): Promise<void> {
  const script = join(folder, 'script.json');
  writeFileSync(script, JSON.stringify(steps));
  const properties = {
    ...LOCAL_SPARK,
    'spark.sql.extensions':
      'org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,io.delta.sql.DeltaSparkSessionExtension',
    'spark.sql.catalog.spark_catalog': 'org.apache.spark.sql.delta.catalog.DeltaCatalog',
    'spark.sql.catalog.ice': 'org.apache.iceberg.spark.SparkCatalog',
    'spark.sql.catalog.ice.type': 'hadoop',
    'spark.sql.catalog.ice.cache-enabled': 'false',
    'spark.sql.catalog.ice.warehouse': join(folder, 'iceberg'),
    'spark.sql.warehouse.dir': join(folder, 'warehouse'),
    'spark.databricks.delta.snapshotPartitions': '1',
    // Compiling each small query takes longer than running it.
    'spark.sql.codegen.wholeStage': 'false',
    'spark.sql.adaptive.enabled': 'false',
  };
  const program = await sparkProgram('LakeScript', folder, properties, { after: [await lakeJars()] });
  await run([...program, script], { cwd: folder, env: { SPARK_LOCAL_IP: LOOPBACK, LC_ALL: 'C.UTF-8' } });
}
