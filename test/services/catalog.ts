import { azure } from './azure.ts';
import { hdfs } from './hdfs.ts';
import { hive, hive3, hive4 } from './hive.ts';
import { iceberg } from './iceberg.ts';
import { mongodb } from './mongodb.ts';
import { mysql } from './mysql.ts';
import { mysql8 } from './mysql8.ts';
import { postgres } from './postgres.ts';
import { s3 } from './s3.ts';
import type { Sandbox } from './support/sandbox.ts';
import { yarn } from './yarn.ts';

export type Exports = Record<string, string>;

export interface Service {
  /** The service that it runs on. Its own exports include that one's. */
  base?: 'hdfs';
  /** Installs what is missing, starts the servers in the sandbox and resolves once they take requests. */
  start(sandbox: Sandbox, base: Exports): Promise<Exports>;
}

export const services = {
  hdfs,
  yarn,
  s3,
  mongodb,
  postgres,
  mysql,
  mysql8,
  azure,
  hive,
  hive3,
  hive4,
  iceberg,
} satisfies Record<string, Service>;

export type ServiceName = keyof typeof services;

export const serviceNames = Object.keys(services) as ServiceName[];
