export { batchToArrays, type Column, messageOf, SpringbokError } from '../kernel/index.ts';
export { createToken, hashPassword, hashToken } from './access/credentials.ts';
export type { Users } from './access/logins.ts';
export { type Connection, connect } from './library.ts';
export { writeSampleData } from './sample-data.ts';
export type { QueryProfile } from './scheduler/profile.ts';
export { type Coordinator, type CoordinatorOptions, startCoordinator } from './server/server.ts';
export { type ResultEvent, Session, type SessionOptions } from './session.ts';
export { splitStatements } from './sql/split-statements.ts';
