import { withConstants } from '../../coordinator/sql/parameters/slots.ts';
import { parameterValues } from '../../coordinator/sql/parameters/values.ts';

/** The text that the engine makes of a statement and its parameters. */
export function withParameters(sql, parameters, dialect = 'standard') {
  return withConstants(sql, parameterValues(sql, parameters, dialect), dialect);
}
