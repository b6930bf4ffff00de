import { writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { LOOPBACK } from '../../test/services/support/network.ts';
import type { Sandbox } from '../../test/services/support/sandbox.ts';
import { type Command, findTool } from '../../test/services/support/tools.ts';
import { JVM_HEAP_MB } from './engine.ts';

/** Java with its full compiler and a third of the machine's memory, unlike the small JVMs of the tests. */
export function java(sandbox: Sandbox, flags: readonly string[], properties: Record<string, string | number>): Command {
  // The machine's own name may not resolve, or may lead off loopback.
  writeFileSync(sandbox.path('hosts'), `${LOOPBACK} localhost ${hostname()}\n`);
  const all = {
    'jdk.net.hosts.file': sandbox.path('hosts'),
    'java.net.preferIPv4Stack': 'true',
    'java.io.tmpdir': sandbox.folder,
    'file.encoding': 'UTF-8',
    'user.timezone': 'UTC',
    ...properties,
  };
  return [
    findTool('java', 'apt-get install default-jdk-headless (Java 17)'),
    `-Xmx${JVM_HEAP_MB}m`,
    ...flags,
    ...Object.entries(all).map(([key, value]) => `-D${key}=${value}`),
  ];
}

export const opening = (packages: string): string[] =>
  packages.split(' ').map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`);
