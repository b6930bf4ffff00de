import { isDateOrTimestamp, SpringbokError } from '../../../base/index.ts';
import type { WriteRule, Writing } from '../sql/dialect.ts';
import { paddingProblem, repeatedKeyProblem, withoutJsonStrings } from '../sql/kept-values.ts';
import { parameter, sql } from '../sql/statement.ts';
import { plainText } from '../sql/table-writer.ts';
import { type MysqlType, remoteType, SPATIAL } from './types.ts';

const ESCAPED: Readonly<Record<string, string>> = { "''": "'", '\\\\': '\\', '\\n': '\n', '\\r': '\r', '\\0': '\0' };
const BEYOND_THREE_BYTES = /[\u{10000}-\u{10ffff}]/gu;

/** The server takes digits for a label's position, and finds labels by the collation, so `A ` may become `a`. */
function labelRule({ name, declaration, collation }: MysqlType, isBinary: boolean): WriteRule {
  const labels = [...declaration.matchAll(/'((?:[^']|'')*)'/g)].map(([, label = '']) =>
    label.replace(/''|\\./g, (escaped) => ESCAPED[escaped] ?? escaped),
  );
  const positions = new Map(labels.map((label, position) => [label, position]));
  // The catalog shows an emoji as `?`. The server can still find its label, unless the collation takes all for equal.
  const asShown = (label: string): string =>
    /_(general|unicode)_(nopad_)?ci$/.test(collation) ? label : label.replace(BEYOND_THREE_BYTES, '?');
  const problemWith = (given: string): string | undefined => {
    const text = isBinary ? Buffer.from(given, 'hex').toString() : given;
    const members = name === 'enum' ? [text] : text === '' ? [] : text.split(',');
    const found = members.map((member) => positions.get(member) ?? positions.get(asShown(member)) ?? -1);
    if (found.every((position, index) => position > (found[index - 1] ?? -1))) return undefined;
    return `the column holds only the labels of ${declaration.slice(0, 200)}${name === 'set' ? ', in that order' : ''}`;
  };
  return { problemWith };
}

const significantDigits = (number: string): string => number.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '');

function jsonProblem(json: string): string | undefined {
  const isKept = (number: string): boolean =>
    (/^-?\d+$/.test(number) && BigInt(number) >= -(2n ** 63n) && BigInt(number) < 2n ** 64n) ||
    significantDigits(number) === significantDigits(String(Number(number)));
  const rounded = withoutJsonStrings(json)
    .match(/-?\d[\d.e+-]*/gi)
    ?.find((number) => !isKept(number));
  return rounded === undefined ? repeatedKeyProblem(json) : `the column would round ${rounded} to a double`;
}

function scalarRule(type: MysqlType, isBinary: boolean, nullable: boolean): WriteRule {
  const { name, declaration, length, scale, fractionDigits } = type;
  switch (name) {
    case 'timestamp':
      return { fractionDigits, problemWithNull: nullable ? undefined : 'the column is NOT NULL' };
    case 'datetime':
    case 'time':
      return { fractionDigits };
    case 'year':
      // As text, 0 would be 2000.
      return {
        fromText: (text) => `CAST(${text()} AS SIGNED)`,
        problemWith: (text) => (/^[1-9]\d?$/.test(text) ? 'a YEAR is 0, or from 1901 to 2155' : undefined),
      };
    case 'float':
    case 'double':
      // The server reads a FLOAT's text as a double first, and would round twice.
      return declaration.includes(',')
        ? { fractionDigits: scale }
        : { toText: (value) => `CAST(CAST(${value} AS DOUBLE) AS VARCHAR)` };
    case 'bit':
      return { fromText: (text) => `CAST(CAST(${text()} AS DECIMAL(20,0)) AS UNSIGNED)` };
    case 'char':
      return { problemWith: paddingProblem };
    case 'binary':
      return { problemWith: (hex) => (hex.length < 2 * length ? `the column pads it to ${length} bytes` : undefined) };
    case 'enum':
    case 'set':
      return labelRule(type, isBinary);
    case 'json':
      return { problemWith: jsonProblem };
    default:
      return {};
  }
}

export function writeRuleOf(type: MysqlType, nullable: boolean, srid: number): WriteRule {
  // MariaDB makes NULL of text that is no geometry. The empty string in its place is an error.
  if (SPATIAL.test(type.name)) {
    return { fromText: (text) => `IF(${text()} IS NULL, NULL, COALESCE(ST_GeomFromText(${text()}, ${srid}), ''))` };
  }
  const isBinary = remoteType(type).kernelType === 'BLOB';
  const rule = scalarRule(type, isBinary, nullable);
  return isBinary ? { ...rule, fromText: (hex) => `UNHEX(${hex()})` } : rule;
}

function textOf(value: string, kernelType: string): string {
  if (kernelType === 'BLOB') return `hex(${value})`;
  if (kernelType === 'BOOLEAN') return `CAST(CAST(${value} AS INTEGER) AS VARCHAR)`;
  const text = plainText(value, kernelType);
  // The zero date is read as -infinity.
  return isDateOrTimestamp(kernelType) ? `replace(${text}, '-infinity', '0000-00-00')` : text;
}

export const writing: Writing = {
  begin: 'START TRANSACTION',
  textOf,

  async checkTable(ask, { schema, table }) {
    const rows = await ask(sql`
      SELECT t.TABLE_NAME, t.ENGINE, e.TRANSACTIONS FROM information_schema.TABLES t
      LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE
      WHERE t.TABLE_SCHEMA = ${parameter(schema)} AND t.TABLE_NAME = ${parameter(table)}`);
    const [, engine, hasTransactions] = rows.find(([name]) => name === table) ?? [];
    if (hasTransactions === 'YES') return;
    const kind = engine ? `${engine} has no transactions` : 'it is a view, whose tables may have no transactions';
    const problem = `${kind}, so a failure would leave a part of the rows`;
    throw new SpringbokError('UNSUPPORTED', `Cannot write ${schema}.${table}: ${problem}`);
  },
};
