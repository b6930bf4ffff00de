import { parseType, type ScalarType } from '../../../base/index.ts';
import { commonType, convert, interpret } from '../spellings/column.ts';
import { SHORT_YEAR } from '../spellings/date-spellings.ts';
import { type Evidence, evidenceOfNumbers, mergeEvidence, valueKinds } from '../spellings/evidence.ts';
import type { Doubt, Habits } from '../spellings/interpretation.ts';
import type { Example } from '../text/errors.ts';
import type { JsonOptions } from './options.ts';
import type { Shape } from './shape.ts';

/** Stands for the text in the SQL that converts it. */
export const SPELLED_VALUE = '"spelled value"';

export type SpelledType = ScalarType & {
  /** Set if the values are read as text, and then converted. */
  readonly spelled?: { readonly sql: string; readonly doubt?: Doubt | undefined; readonly location: string };
};

/** The options, and what all files of a table show. */
export type Typing = JsonOptions & { readonly habits: Habits; readonly locate: (example?: Example) => string };

/** The evidence of the strings at this place and at all within it. */
export function evidenceIn({ spelled, items, values, members = [] }: Shape): Evidence[] {
  const inner = [items, values, ...members.map(({ shape }) => shape)];
  return [...(spelled ? [spelled] : []), ...inner.flatMap((shape) => (shape ? evidenceIn(shape) : []))];
}

export const holdsExample = (shape: Shape, { value, line }: Example): boolean =>
  evidenceIn(shape).some(({ kinds }) => Object.values(kinds).some((one) => one.value === value && one.line === line));

/** A program that puts quotes around all of a column's values means identifiers, or text that sorts rightly as it is. */
function isMeantAsText(evidence: Evidence): boolean {
  const kinds = valueKinds(evidence);
  const isIso = (kind: string): boolean =>
    !kind.endsWith('zone') && /^\d{4}-\d\d-\d\dT/.test(evidence.kinds[kind]?.value ?? '');
  // No way of printing numbers gives both 2.7 and 3.10.
  const areVersions = [/\.\d$/, /\.\d0$/].every((ending) => evidence.outline?.some((text) => ending.test(text)));
  return (
    areVersions ||
    kinds.every((kind) => ['integer', 'bare', 'no unit', 'boolean'].includes(kind)) ||
    kinds.some((kind) => kind.startsWith(SHORT_YEAR)) ||
    kinds.every(isIso)
  );
}

/** The type of strings that spell numbers, dates or times, with any numbers among them. */
export function spelledType({ spelled, number }: Shape, options: Typing): SpelledType | undefined {
  if (!spelled || 'error' in spelled.kinds || (!number && isMeantAsText(spelled))) return undefined;
  const evidence = number ? mergeEvidence(spelled, evidenceOfNumbers(number)) : spelled;
  // JSON has commas between its values, and so the habits of a file that has them between its fields.
  const interpretation = interpret(evidence, { ...options.habits, delimiter: ',' }, options, undefined);
  const type = commonType([interpretation]);
  if (type === 'VARCHAR') return undefined;
  const { doubt } = interpretation;
  const site = { location: options.locate(doubt), column: 'json' };
  const { sql } = convert(SPELLED_VALUE, { type, isDeclared: false }, { evidence, interpretation, nulls: [] }, site);
  return { ...(parseType(type) as ScalarType), spelled: { sql, doubt, location: site.location } };
}
