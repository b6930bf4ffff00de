import { type Column, quoteText, unique } from '../../base/index.ts';

export const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';
const INTEGER = /^(0|-?[1-9]\d*)$/;
const DECIMAL = /^(?!-0\.0+$)-?(?:0|[1-9]\d*)\.(\d+)$/;
const DATE_TIME = /^(?!0000)(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:\.\d{1,6})?)?$/;
/** Under these names `02` is the number 2. Under others it may be a code. */
const CALENDAR_NAME =
  /(^|_|^p)(m|mm|mo|mon|mth|mnth|month|d|dd|dy|day|dom|doy|h|hh|hr|hour|mi|min|minute|sec|second|w|wk|week|q|qtr|quarter|y|yy|yr|year)(_|$)/i;

export type PathValue = string | null;

/** A column whose value comes from a file's path. */
export interface PathColumn extends Column {
  /** For each file, as text that casts to the type. */
  readonly values: readonly PathValue[];
}

/** A folder's `name=value`, with Hive's escapes undone. */
export function parsePartitionFolder(folder: string): { name: string; value: PathValue } {
  const cut = folder.indexOf('=');
  return { name: unescapeName(folder.slice(0, cut)), value: partitionValue(unescapeName(folder.slice(cut + 1))) };
}

/** Other writers spell a missing number or date in these ways. */
export const unlessNullSpelling = (text: PathValue): PathValue => (/^(NULL|null|)$/.test(text ?? '') ? null : text);

export const partitionValue = (text: string): PathValue => (text === HIVE_NULL ? null : text);

function unescapeName(text: string): string {
  return text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      // A percent sign in a folder that was named by hand, as in `rate=5%de`.
      return escapes;
    }
  });
}

/** The narrowest type in which different values stay different, and codes keep their spelling. */
export function typePartition(name: string, values: readonly PathValue[]): { type: string; values: PathValue[] } {
  const typed = values.map(unlessNullSpelling);
  const texts = unique(typed).filter((value) => value !== null);
  const type = typeOf(name, texts);
  return type ? { type, values: typed } : { type: 'VARCHAR', values: [...values] };
}

function typeOf(name: string, texts: readonly string[]): string | undefined {
  if (texts.length === 0) return undefined;
  if (texts.every((text) => INTEGER.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text))) return 'BIGINT';
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_');
  if (CALENDAR_NAME.test(words) && texts.every((text) => /^\d{1,3}$/.test(text))) return 'BIGINT';
  if (texts.every((text) => text === 'true' || text === 'false')) return 'BOOLEAN';
  if (texts.every(isDateOrTime)) {
    const dates = texts.filter((text) => !text.includes(' ')).length;
    return dates === texts.length ? 'DATE' : dates === 0 ? 'TIMESTAMP' : undefined;
  }
  // With one scale for all, versions such as 1.1 and 1.10 stay text.
  const [scale, ...otherScales] = new Set(texts.map((text) => DECIMAL.exec(text)?.[1]?.length));
  const fits = texts.every((text) => text.length <= 18);
  return scale !== undefined && otherScales.length === 0 && fits ? `DECIMAL(18,${scale})` : undefined;
}

function isDateOrTime(text: string): boolean {
  const [, date, time = '00:00:00'] = DATE_TIME.exec(text) ?? [];
  // `Date` would roll 30 February over into March.
  return date !== undefined && new Date(`${date}T${time}Z`).toJSON()?.startsWith(`${date}T${time}`) === true;
}

/** A constant list. The kernel reads one long text faster than many short ones. */
export function listSql(values: readonly PathValue[], type: string): string {
  return `CAST(from_json(${quoteText(JSON.stringify(values))}, '["VARCHAR"]') AS ${type}[])`;
}
