import { azure } from './azure.ts';
import { hdfs } from './hdfs.ts';
import { mongodb } from './mongodb.ts';
import { mysql } from './mysql.ts';
import { postgres } from './postgres.ts';
import { s3 } from './s3.ts';
import type { Sandbox } from './support/sandbox.ts';

export type Exports = Record<string, string>;

interface Service {
  /** Installs what is missing, starts the servers in the sandbox and resolves once they take requests. */
  start(sandbox: Sandbox): Promise<Exports>;
}

export const services = { hdfs, s3, mongodb, postgres, mysql, azure } satisfies Record<string, Service>;

export type ServiceName = keyof typeof services;

export const serviceNames = Object.keys(services) as ServiceName[];
