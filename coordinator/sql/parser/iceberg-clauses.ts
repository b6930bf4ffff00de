import { invalid } from '../../../base/index.ts';
import { type PartitionTerm, TABLE_FORMATS } from '../../../connectors/index.ts';
import type { Altered, Statement } from './statement.ts';
import type { TokenReader } from './token-reader.ts';

const PLAIN_TRANSFORMS = ['YEAR', 'MONTH', 'DAY', 'HOUR'].flatMap((name) => [name, `${name}S`]);
const MAX_SIZE = 2 ** 31 - 1;

/** A table format's name, if one comes next. */
export function acceptTableFormat(reader: TokenReader): string | undefined {
  return TABLE_FORMATS.find(({ name }) => reader.accept(name.toUpperCase()))?.name;
}

/** Undefined unless a transform comes next. Spark's plurals are taken too. */
export function acceptTransform(reader: TokenReader): PartitionTerm | undefined {
  const names = [...PLAIN_TRANSFORMS, 'IDENTITY', 'VOID', 'BUCKET', 'TRUNCATE'];
  const name = reader.accept(...names.map((one) => `${one} (`))?.replace(/S? \($/, '');
  if (!name) return undefined;
  let transform = name.toLowerCase();
  if (name === 'BUCKET' || name === 'TRUNCATE') {
    if (reader.next?.kind !== 'number') reader.expected(`a number, as in ${transform}(8, id)`);
    const size = Number(reader.constant());
    if (!Number.isInteger(size) || size < 1 || size > MAX_SIZE)
      invalid(`${name} takes a whole number from 1 to ${MAX_SIZE}`);
    reader.expect(',');
    transform += `[${size}]`;
  }
  const column = reader.name("a column's name");
  reader.expect(')');
  return { column, transform };
}

/** What follows SPEC. */
export function readSpec(reader: TokenReader): PartitionTerm[] {
  if (reader.accept('( )')) return [];
  return reader.list(
    () => acceptTransform(reader) ?? { column: reader.name("a column's name"), transform: 'identity' },
  );
}

/** The forms of ALTER TABLE that only Iceberg has. */
export function acceptIcebergAlter(reader: TokenReader, table: Altered): Statement | undefined {
  if (reader.accept('SET PARTITION SPEC'))
    return { kind: 'setPartitionSpec', ...table, partitioning: readSpec(reader) };
  if (!reader.accept('EXECUTE')) return undefined;
  const action = reader.expect('EXPIRE_SNAPSHOTS', 'ROLLBACK') === 'ROLLBACK' ? 'rollback' : 'expire_snapshots';
  reader.expect('(');
  if (reader.sees(')')) reader.expected(action === 'rollback' ? "a snapshot's id or a timestamp" : 'a timestamp');
  const tokens = reader.take(reader.rest.length - 1);
  reader.expect(')');
  return { kind: 'executeAction', ...table, action, argument: reader.queryOf(tokens).query };
}
