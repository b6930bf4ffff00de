import { isDateOrTimestamp, isInteger, isOf } from '../../../base/index.ts';
import { widens } from '../../casts/widening.ts';
import type { Decoding, Dialect } from '../sql/dialect.ts';
import { TIMESTAMP_WITH_ZONE } from '../sql/remote-type.ts';
import { sqlSources } from '../sql/source.ts';
import { catalog } from './catalog.ts';
import { classify, isFailedSort, MysqlSession } from './session.ts';
import { decimalType } from './types.ts';
import { writing } from './writing.ts';

const MAX_MYSQL_DIGITS = 65;

/** A zero date sorts before all others and is not NULL, just as -infinity. Other impossible dates have no match. */
function moment(text: string, zone: string): string | undefined {
  const day = (text.charCodeAt(8) - 48) * 10 + text.charCodeAt(9) - 48;
  if (day >= 1 && day <= 28 && !text.startsWith('00', 5)) return text + zone;
  if (!/[1-9]/.test(text)) return '-infinity';
  return new Date(text.slice(0, 10)).getUTCDate() === day ? text + zone : undefined;
}

function decoding(kernelType: string): Decoding {
  if (isOf(kernelType, 'float', 'boolean') || (isInteger(kernelType) && widens(kernelType, 'DOUBLE')))
    return { arrow: 'float64' };
  if (kernelType === 'BIGINT') return { arrow: 'int64' };
  if (kernelType === 'BLOB') return { arrow: 'binary' };
  if (!isDateOrTimestamp(kernelType)) return { arrow: 'text' };
  const zone = kernelType === TIMESTAMP_WITH_ZONE ? '+00' : '';
  return { arrow: 'text', convert: (text) => moment(text, zone) };
}

export const dialect: Dialect = {
  connector: 'mysql',
  schemaWord: 'database',
  catalog,
  // MariaDB has hash joins switched off by default.
  hasHashJoins: false,
  begin: 'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY',
  isFailedSort,
  writing,
  createSession: (url) => new MysqlSession(url),
  classify,
  quote: (name) => `\`${name.replaceAll('`', '``')}\``,
  placeholder: () => '?',
  // IS NULL would also hold for a zero date in a NOT NULL column.
  isNull: (expression) => `${expression} <=> NULL`,
  sortTerm(key, descending, nullsFirst) {
    const direction = descending ? ' DESC' : '';
    // NULL is the least value here.
    return nullsFirst === descending ? `${key} IS NULL${direction}, ${key}${direction}` : `${key}${direction}`;
  },
  digitCounts(value) {
    const fraction = `SUBSTRING_INDEX(CONCAT(${value}, IF(LOCATE('.', ${value}), '', '.')), '.', -1)`;
    return [
      `LENGTH(TRIM(LEADING '0' FROM TRIM(LEADING '-' FROM SUBSTRING_INDEX(${value}, '.', 1))))`,
      `LENGTH(${fraction})`,
      `LENGTH(TRIM(TRAILING '0' FROM ${fraction}))`,
      '0',
    ];
  },
  totalType: (kernelType, scale) => decimalType(kernelType, MAX_MYSQL_DIGITS, scale),
  decoding,
};

export const { connector, createSource } = sqlSources(dialect);
