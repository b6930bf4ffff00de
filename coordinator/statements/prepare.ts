import { checkSqlLimits } from '../access/limits.ts';
import { checkSource } from '../catalog/sources.ts';
import type { StatementRequest } from '../request.ts';
import { withSlots } from '../sql/parameters/slots.ts';
import { parseStatement } from '../sql/parser/index.ts';
import type { Statement } from '../sql/parser/statement.ts';

/** Checks and parses a request, without a look at any table or file. `sql` is its text with its parameters' values. */
export function prepare(sql: string, request: StatementRequest, maxSqlMiB: number): Statement {
  const { dialect } = request.state.settings;
  checkSqlLimits(sql, maxSqlMiB, dialect);
  const statement = request.statement ?? parseStatement(sql, dialect);
  if (statement.kind === 'attach') checkSource(statement.name, statement.url);
  if (statement.kind !== 'query' || dialect !== 'standard') return statement;
  return { ...statement, slots: withSlots(request.sql, request.parameters ?? []) };
}
