import { textOf, unquote } from '../lexer.ts';
import type { Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

// These statements may hold a password, so their errors give the form and do not quote them.

export function parseSet(reader: TokenReader): Statement {
  const isAll = reader.rest.length === 1 && reader.accept('ALL') !== undefined;
  if (!reader.next) return { kind: 'showSettings', isAll };
  reader.form = 'SET name = value';
  const isZone = reader.accept('TIME ZONE');
  const name = isZone ? 'timezone' : reader.name();
  if (!isZone) reader.expect('=', 'TO');
  const value = reader.take();
  const [first = reader.expected('a value'), second] = value;
  return { kind: 'set', name, value: second && !isZone ? textOf(reader.sql, value) : unquote(first) };
}

export function parseReset(reader: TokenReader): Statement {
  reader.form = `${reader.tokens[0]?.text.toUpperCase()} name`;
  return { kind: 'set', name: reader.name(), value: undefined };
}

export function parseAttach(reader: TokenReader): Statement {
  reader.form = "ATTACH 'url' AS name";
  reader.accept('DATABASE');
  const url = reader.string();
  reader.expect('AS');
  const name = reader.name();
  // DuckDB's options say only what holds anyway.
  if (reader.next) reader.list(() => reader.expect('TYPE SQLITE', 'READ_ONLY'));
  return { kind: 'attach', name, url };
}

export function parseDetach(reader: TokenReader): Statement {
  reader.form = 'DETACH name';
  return { kind: 'detach', name: reader.name() };
}

export function parseKill(reader: TokenReader): Statement {
  reader.form = "KILL QUERY 'id'";
  reader.expect('QUERY');
  return { kind: 'kill', id: reader.string() };
}

export const parseUse = (reader: TokenReader): Statement => ({ kind: 'use', path: reader.path("a database's name") });

export function parseDiscard(reader: TokenReader): Statement {
  reader.expect('TEMPORARY', 'TEMP');
  return { kind: 'discardTemporary' };
}
