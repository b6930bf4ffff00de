import { parseType, type ScalarType } from '../../../base/index.ts';
import { commonType, interpret } from '../spellings/column.ts';
import { convert } from '../spellings/conversion.ts';
import { hasShortYear } from '../spellings/date-column.ts';
import {
  type Doubt,
  type Evidence,
  evidenceOfNumbers,
  type Habits,
  mergeEvidence,
  valueKinds,
} from '../spellings/evidence.ts';
import type { Example } from '../text/errors.ts';
import type { JsonOptions } from './options.ts';
import { allShapes, type Shape } from './shape.ts';

/** Stand for the text in the SQL that converts it, and for its column's name in that SQL's errors. */
export const [SPELLED_VALUE, SPELLED_COLUMN] = ['"spelled value"', '"spelled column"'];

export type SpelledType = ScalarType & {
  /** Set if the values are read as text, and then converted. */
  readonly spelled?: { readonly sql: string; readonly doubt?: Doubt | undefined; readonly location: string };
};

/** The options, and what all files of a table show. */
export type Typing = JsonOptions & { readonly habits: Habits; readonly locate: (example?: Example) => string };

/** The evidence of the strings at this place and at all within it. */
export const evidenceIn = (shape: Shape): Evidence[] => allShapes(shape).flatMap(({ spelled }) => spelled ?? []);

export const holdsExample = (shape: Shape, { value, line }: Example): boolean =>
  evidenceIn(shape).some(({ kinds }) => Object.values(kinds).some((one) => one.value === value && one.line === line));

/** A program that puts quotes around all of a column's values means identifiers, or text that sorts rightly as it is. */
function isMeantAsText(evidence: Evidence): boolean {
  const kinds = valueKinds(evidence);
  const isUtc = (kind: string): boolean =>
    !/^iso zone|%z|Format$/.test(kind) && /^\d{4}-\d\d-\d\dT.*Z$/.test(evidence.kinds[kind]?.value ?? '');
  // No way of printing numbers gives both 2.7 and 3.10.
  const areVersions = [/\.\d$/, /\.\d0$/].every((ending) => evidence.outline?.some((text) => ending.test(text)));
  const areWhole = kinds.every((kind) => ['integer', 'bare', 'no unit', 'boolean'].includes(kind));
  return areVersions || areWhole || kinds.some(hasShortYear) || kinds.every(isUtc);
}

/** The type of strings that spell numbers, dates or times, with any numbers among them. */
export function spelledType({ spelled, number }: Shape, options: Typing): SpelledType | undefined {
  if (!spelled || 'error' in spelled.kinds || (!number && isMeantAsText(spelled))) return undefined;
  const evidence = number ? mergeEvidence(spelled, evidenceOfNumbers(number)) : spelled;
  // JSON has commas between its values, and so the habits of a file that has them between its fields.
  const interpretation = interpret(evidence, { ...options.habits, delimiter: ',' }, options);
  const type = commonType([interpretation]);
  if (type === 'VARCHAR') return undefined;
  const { doubt } = interpretation;
  const site = { location: options.locate(doubt), column: SPELLED_COLUMN };
  const { sql } = convert(SPELLED_VALUE, type, interpretation, site);
  // The kernel's reader parses ISO dates itself.
  if (sql === SPELLED_VALUE && !doubt && (type === 'DATE' || type === 'TIMESTAMP'))
    return parseType(type) as ScalarType;
  return { ...(parseType(type) as ScalarType), spelled: { sql, doubt, location: site.location } };
}
