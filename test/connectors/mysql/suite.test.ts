import mysql from 'mysql2';
import { describe } from 'vitest';
import { requireService } from '../../services/index.ts';
import { sourceSuite } from '../source-suite.ts';
import { suiteSource } from '../sql/suite-source.ts';
import { useDatabase } from '../sql/test-database.ts';

const env = await requireService('mysql');

describe.skipIf(!env)('MySQL as a source', () => {
  const db = useDatabase(env?.TEST_MYSQL_URL);
  const declarations = { VARCHAR: 'varchar(20) COLLATE utf8mb4_unicode_ci', BOOLEAN: 'bit', TIMESTAMP: 'datetime(3)' };
  sourceSuite(suiteSource(db, declarations, (text, type) => (type === 'BOOLEAN' ? text : mysql.escape(text))));
});
