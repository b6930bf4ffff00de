import type { Source } from '../source.ts';
import { MongoSource } from './source.ts';

export { connector } from './connector.ts';

export function createSource(name: string, url: string): Source {
  return new MongoSource(name, url);
}
