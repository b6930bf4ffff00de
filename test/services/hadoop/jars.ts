import { dependency, mavenJars } from '../support/maven.ts';

const HADOOP_VERSION = '3.4.1';
const MODULES = [
  'common',
  'hdfs',
  'hdfs-client',
  'yarn-server-resourcemanager',
  'yarn-server-nodemanager',
  'yarn-server-timelineservice',
  'mapreduce-client-app',
  'mapreduce-client-jobclient',
];
const DEPENDENCIES = [
  ...MODULES.map((name) => `org.apache.hadoop:hadoop-${name}:${HADOOP_VERSION}`),
  // Only a client and a mapper that starts a process, which fit any release of the line.
  'org.apache.hadoop:hadoop-streaming:3.4.2',
  // Without a logging back end, a server that fails says nothing.
  'org.slf4j:slf4j-reload4j:1.7.36',
];

// Without the versions that hadoop-project manages, Maven picks Jackson jars that do not fit together.
const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>springbok</groupId><artifactId>test-hadoop</artifactId><version>1</version>
  <dependencyManagement><dependencies>
    ${dependency(`org.apache.hadoop:hadoop-project:${HADOOP_VERSION}`, '<type>pom</type><scope>import</scope>')}
  </dependencies></dependencyManagement>
  <dependencies>${DEPENDENCIES.map((coordinates) => dependency(coordinates)).join('\n')}</dependencies>
</project>`;

/** Fetches Apache Hadoop with Maven and returns the class path entry for its jars. */
export const hadoopJars = (): Promise<string> => mavenJars(`hadoop-${HADOOP_VERSION}`, POM);
