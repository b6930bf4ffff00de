import { userInfo } from 'node:os';
import { springbokVersion } from '../../../../base/index.ts';
import { isRestricted } from '../../../../connectors/index.ts';
import type { Dialect } from '../../../settings.ts';
import type { SessionFacts } from '../source.ts';
import { cast, type Sql, text } from '../sql.ts';

type Fact = (session: SessionFacts) => string | undefined;

const database: Fact = (session) => session.database;
/** A server's client has a name only if it has logged in. */
const user: Fact = ({ context: { access } }) => (isRestricted(access) ? access.user : userInfo().username);
const version: Fact = () => `Springbok ${springbokVersion()}`;

const IN_BOTH = { current_database: database, effective_user: user, logged_in_user: user };

export const SESSION_FUNCTIONS: Readonly<Record<Dialect, ReadonlyMap<string, Fact>>> = {
  standard: new Map(Object.entries(IN_BOTH)),
  impala: new Map(
    Object.entries({ ...IN_BOTH, current_catalog: database, user, current_user: user, session_user: user, version }),
  ),
};

/** The value of a call without arguments, if it tells of the session. */
export function sessionValue(name: string, dialect: Dialect, session: SessionFacts): Sql | undefined {
  const fact = SESSION_FUNCTIONS[dialect].get(name);
  const value = fact?.(session);
  return fact && cast(value === undefined ? 'NULL' : text(value), 'VARCHAR');
}
