import type { Connector } from '../../contracts/connector.ts';
import type { Source } from '../source.ts';
import { SqlConnector } from '../sql/connector.ts';
import { SessionPool } from '../sql/session-pool.ts';
import { SqlSource } from '../sql/source.ts';
import { dialect } from './dialect.ts';

const pool = new SessionPool(dialect);

export const connector: Connector = new SqlConnector(pool);

export function createSource(name: string, url: string): Source {
  return new SqlSource(pool, { name, url });
}
