// The package's entry point.

export { type ErrorCode, SpringbokError } from '../base/errors.ts';
export type { Row, Value } from '../kernel/index.ts';
export { Connection, connect, type QueryArguments, type QueryOptions } from './client/connection.ts';
export type { SessionOptions as ConnectOptions } from './client/session.ts';
export type { QueryProfile } from './query-profile.ts';
export type { Parameter } from './sql/parameters/constants.ts';
export type { Parameters } from './sql/parameters/values.ts';
