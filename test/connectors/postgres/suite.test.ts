import { describe } from 'vitest';
import { requireService } from '../../services/index.ts';
import { sourceSuite } from '../source-suite.ts';
import { textLiteral } from '../source-suite-data.ts';
import { suiteSource } from '../sql/suite-source.ts';
import { useDatabase } from '../sql/test-database.ts';

const env = await requireService('postgres');

describe.skipIf(!env)('PostgreSQL as a source', () => {
  const db = useDatabase(env?.TEST_POSTGRES_URL);
  sourceSuite(suiteSource(db, { DOUBLE: 'float8', VARCHAR: 'text COLLATE "en-x-icu"' }, textLiteral));
});
