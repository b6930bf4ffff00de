import type { SourceUnderTest, SuiteType } from '../source-suite.ts';
import type { TestDatabase } from './test-database.ts';

/** Plugs a SQL server into the source suite. */
export function suiteSource(
  db: TestDatabase,
  declarations: Partial<Record<SuiteType, string>>,
  literal: (text: string, type: SuiteType) => string,
): SourceUnderTest {
  return {
    sources: { db: db.url },
    pushes: ['filters', 'limits', 'topN', 'joinKeys', 'aggregates', 'joins'],
    async load({ name, columns, rows }) {
      const list = columns.map((column) => `${column.name} ${declarations[column.type] ?? column.type}`);
      const values = rows.map((row) =>
        columns.map(({ type }, at) => (row[at] == null ? 'NULL' : literal(row[at], type))),
      );
      await db.run(`CREATE TABLE ${name} (${list.join(', ')}, PRIMARY KEY (id));
        CREATE INDEX ${name}_label ON ${name} (label);
        INSERT INTO ${name} VALUES (${values.join('), (')})`);
      return `db.${name}`;
    },
  };
}
