import { isDateOrTimestamp, parseType, printType } from '../../../base/index.ts';
import type { Cell, WriteRule, Writing } from '../sql/dialect.ts';
import { paddingProblem, repeatedKeyProblem } from '../sql/kept-values.ts';
import { plainText } from '../sql/table-writer.ts';
import { parseArray } from './decoding.ts';
import { type PostgresType, scaleOf } from './types.ts';

const MAX_NAME_BYTES = 63;
const WRONG_OBJECT_TYPE = '42809';

/** The finest field of an interval type, by its bit in the modifier's upper half, and the text of what is finer. */
const INTERVAL_FIELDS: readonly (readonly [field: string, bit: number, finer: RegExp])[] = [
  ['second', 12, /(?!)/],
  ['minute', 11, /:\d\d:(?!00$)/],
  ['hour', 10, /\d:(?!00:00$|00$)/],
  ['day', 3, /(^|\s)(?!00:00:00$)\S+:/],
  ['month', 1, /day|(^|\s)(?!00:00:00$)\S+:/],
  ['year', 2, /month|day|(^|\s)(?!00:00:00$)\S+:/],
];

const refusing = (isChanged: (text: string) => boolean, problem: string): WriteRule => ({
  problemWith: (text) => (isChanged(text) ? problem : undefined),
});

function declaredRule(name: string, modifier: number): WriteRule {
  const fractionDigits = Math.min(modifier & 0xffff, 6);
  if (name.startsWith('time')) return { fractionDigits };
  if (name === 'interval') {
    const [field, , finer] = INTERVAL_FIELDS.find(([, bit]) => (modifier >> 16) & (1 << bit)) ?? [];
    return { fractionDigits, ...refusing((text) => finer?.test(text) ?? false, `the column keeps whole ${field}s`) };
  }
  if (name === 'varchar') {
    // What is too long by more than spaces is the server's own error.
    const isCut = (text: string): boolean => text.endsWith(' ') && [...text].length > modifier - 4;
    return refusing(isCut, `it is too long for varchar(${modifier - 4})`);
  }
  if (name !== 'numeric') return {};
  const scale = scaleOf(modifier);
  if (scale >= 0) return { fractionDigits: scale };
  const whole = new RegExp(`^-?(0|\\d*0{${-scale}})(\\.0*)?$`);
  return refusing((text) => !whole.test(text), `the column keeps multiples of 1${'0'.repeat(-scale)}`);
}

function itemRule({ name, modifier }: PostgresType): WriteRule {
  if (name === 'bpchar') return { problemWith: paddingProblem };
  if (name === 'jsonb') return { problemWith: repeatedKeyProblem };
  const isWide = (text: string): boolean => Buffer.byteLength(text) > 1 && !/^\\[0-3][0-7]{2}$/.test(text);
  if (name === 'char') return refusing(isWide, 'the column keeps one byte');
  if (name === 'name')
    return refusing((text) => Buffer.byteLength(text) > MAX_NAME_BYTES, `the column keeps ${MAX_NAME_BYTES} bytes`);
  return modifier < 0 ? {} : declaredRule(name, modifier);
}

export function writeRuleOf(type: PostgresType): WriteRule {
  const { name, dimensions } = type;
  const brackets = dimensions > 0 ? '[]' : '';
  // The text of money follows `lc_monetary`, in which a point may group thousands.
  const fromText: WriteRule['fromText'] =
    name === 'money' ? (text) => `${text()}::numeric${brackets}::money${brackets}` : undefined;
  const rule = { ...itemRule(type), fromText };
  if (dimensions === 0) return rule;
  const problemWith = (text: string): string | undefined => {
    const keepsDimensions = text === '{}' || new RegExp(`^\\{{${dimensions}}[^}]`).test(text);
    if (!keepsDimensions) return 'an array cannot hold an empty or NULL list';
    const items = rule.problemWith ? (([parseArray(text)] as unknown[]).flat(dimensions) as Cell[]) : [];
    return items.map((item) => (typeof item === 'string' ? rule.problemWith?.(item) : undefined)).find(Boolean);
  };
  return { ...rule, problemWith };
}

function textOf(value: string, kernelType: string): string {
  if (kernelType === 'BLOB') return `'\\x' || hex(${value})`;
  const text = plainText(value, kernelType);
  if (isDateOrTimestamp(kernelType)) return `regexp_replace(${text}, ' \\(BC\\)(.*)', '\\1 BC')`;
  const list = parseType(kernelType);
  if (list.kind !== 'list') return text;
  const item = `springbok_element_${kernelType.length}`;
  const content = textOf(item, printType(list.element));
  const quoted =
    list.element.kind === 'list' ? content : `'"' || replace(replace(${content}, '\\', '\\\\'), '"', '\\"') || '"'`;
  const items = `array_to_string(list_transform(${value}, lambda ${item}: coalesce(${quoted}, 'NULL')), ',')`;
  return `CASE WHEN ${value} IS NOT NULL THEN concat('{', ${items}, '}') END`;
}

export const writing: Writing = {
  begin: `BEGIN; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres';
    SET LOCAL array_nulls = on`,
  textOf,

  // This mode lets reads pass, such as those of the statement's own query. A foreign table takes no lock.
  async lockTable(session, table) {
    await session.run(`SAVEPOINT locking; LOCK TABLE ${table} IN SHARE ROW EXCLUSIVE MODE`).catch(async (error) => {
      if (error.code !== WRONG_OBJECT_TYPE) throw error;
      await session.run('ROLLBACK TO locking');
    });
    await session.run('RELEASE locking');
  },
};
