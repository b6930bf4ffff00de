import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { LOOPBACK } from '../support/network.ts';
import type { ProcessId } from '../support/process-id.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { type Command, findTool, run } from '../support/tools.ts';
import { hadoopJars } from './jars.ts';

export type Settings = Record<string, string | number | boolean>;

/** The servers run under this name, which makes it the superuser of HDFS. */
const HADOOP_USER_NAME = 'springbok';

const JVM_FLAGS = [
  // Several JVMs share a small machine and live for minutes: start fast and stay small.
  '-Xmx384m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
  '--add-opens=java.base/java.lang=ALL-UNNAMED',
  '--add-exports=java.base/sun.net.dns=ALL-UNNAMED',
  '--add-exports=java.base/sun.net.util=ALL-UNNAMED',
];

const LOG_SETTINGS = `log4j.rootLogger=WARN,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.Target=System.err
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d %p %c{1}: %m%n
log4j.logger.org.apache.hadoop.util.NativeCodeLoader=ERROR
`;

/** Hadoop's jars with one configuration folder. Main classes are named without `org.apache.hadoop.`. */
export class HadoopInstallation {
  private constructor(
    readonly sandbox: Sandbox,
    readonly java: string,
    private readonly jars: string,
  ) {}

  static async create(sandbox: Sandbox): Promise<HadoopInstallation> {
    const java = findTool('java', 'apt-get install default-jre-headless (Java 17)');
    const hadoop = new HadoopInstallation(sandbox, java, await hadoopJars());
    mkdirSync(hadoop.confDir);
    writeFileSync(join(hadoop.confDir, 'log4j.properties'), LOG_SETTINGS);
    // Hadoop looks up the machine's own name, which may not resolve or may lead off loopback.
    writeFileSync(sandbox.path('hosts'), `${LOOPBACK} localhost ${hostname()}\n`);
    return hadoop;
  }

  get confDir(): string {
    return this.sandbox.path('conf');
  }

  /** The environment of a client. */
  get env() {
    return { HADOOP_CONF_DIR: this.confDir, HADOOP_USER_NAME, HADOOP_CLASSPATH: this.confDir + delimiter + this.jars };
  }

  get jvmFlags(): string[] {
    return [...JVM_FLAGS, `-Djdk.net.hosts.file=${this.sandbox.path('hosts')}`];
  }

  writeSite(site: 'core' | 'hdfs' | 'yarn' | 'mapred', settings: Settings): void {
    const properties = Object.entries(settings).map(
      ([name, value]) => `  <property><name>${name}</name><value>${escapeXml(String(value))}</value></property>\n`,
    );
    const xml = `<?xml version="1.0"?>\n<configuration>\n${properties.join('')}</configuration>\n`;
    writeFileSync(join(this.confDir, `${site}-site.xml`), xml);
  }

  /** Starts a server. `settings` apply to it alone, on top of the site files. */
  launch(name: string, mainClass: string, settings: Settings): Promise<ProcessId> {
    // A NodeManager starts its containers with $JAVA_HOME/bin/java.
    const env = { ...this.env, JAVA_HOME: dirname(dirname(realpathSync(this.java))) };
    return this.sandbox.launch(name, this.command(mainClass, settings), { env });
  }

  run(mainClass: string, args: string[], settings: Settings = {}): Promise<string> {
    return run([...this.command(mainClass, settings), ...args], { env: this.env });
  }

  private command(mainClass: string, settings: Settings): Command {
    return [
      this.java,
      ...this.jvmFlags,
      `-Djava.io.tmpdir=${this.sandbox.folder}`,
      ...['-cp', this.env.HADOOP_CLASSPATH],
      `org.apache.hadoop.${mainClass}`,
      ...Object.entries(settings).flatMap(([name, value]) => ['-D', `${name}=${value}`]),
    ];
  }
}

function escapeXml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}
