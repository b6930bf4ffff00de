import { ICEBERG_VERSION } from '../iceberg.ts';
import { dependency, mavenJars, pomOf } from '../support/maven.ts';
import { pythonWith } from '../support/python.ts';

const ALONE = '<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>';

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
