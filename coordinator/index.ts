import type { Coordinator, CoordinatorOptions } from './servers/coordinator.ts';
import type { Ui, UiOptions } from './servers/ui.ts';

export { type Column, messageOf, SpringbokError } from '../base/index.ts';
export { batchToArrays, type Value } from '../kernel/index.ts';
export { createToken, hashPassword, hashToken } from './access/credentials.ts';
export type { Users } from './access/logins.ts';
export { hideSecrets } from './access/secrets.ts';
export { type Connection, connect } from './client/connection.ts';
export { type ResultEvent, Session, type SessionOptions } from './client/session.ts';
export type { QueryProfile } from './query-profile.ts';
export type { Progress } from './query-trace.ts';
export { writeSampleData } from './sample-data.ts';
export type { Dialect, Settings } from './settings.ts';
export { closingBracket, isWord, quoteString, type Token, tokenize } from './sql/lexer.ts';
export { type ScriptStatement, splitStatements, statementsOf } from './sql/split-statements.ts';
export type { Coordinator, CoordinatorOptions };

/** A server's code loads on demand, so that a single query does not wait for it. */
export async function startCoordinator(options: CoordinatorOptions): Promise<Coordinator> {
  return (await import('./servers/coordinator.ts')).startCoordinator(options);
}

export async function startUi(options: UiOptions): Promise<Ui> {
  return (await import('./servers/ui.ts')).startUi(options);
}
