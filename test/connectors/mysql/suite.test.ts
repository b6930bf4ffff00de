import mysql from 'mysql2';
import { describe } from 'vitest';
import { sourceSuite } from '../source-suite.ts';
import { suiteSource } from '../sql/suite-source.ts';
import { useDatabase } from '../sql/test-database.ts';
import { MYSQL_SERVERS } from './servers.ts';

describe.each(MYSQL_SERVERS)('$product as a source', ({ url }) => {
  const db = useDatabase(url);
  const declarations = { VARCHAR: 'varchar(20) COLLATE utf8mb4_unicode_ci', BOOLEAN: 'bit', TIMESTAMP: 'datetime(3)' };
  sourceSuite(suiteSource(db, declarations, (text, type) => (type === 'BOOLEAN' ? text : mysql.escape(text))));
});
