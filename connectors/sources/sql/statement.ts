export type Parameter = string | number | readonly string[];

/** SQL text with its values kept apart, as plain JSON. */
export type Sql = readonly (string | { readonly value: Parameter })[];

export interface Statement {
  readonly text: string;
  readonly values: readonly Parameter[];
}

const SHOWN_LIST_ITEMS = 10;
const SHOWN_CHARACTERS = 200;

/** A string is spliced in as SQL, so it must be our own text or a quoted name. Values go through `parameter`. */
export function sql(texts: TemplateStringsArray, ...parts: readonly (Sql | string)[]): Sql {
  return texts.flatMap((text, index) => [text, parts[index] ?? []].flat());
}

export function parameter(value: Parameter): Sql {
  return [{ value }];
}

export function joinSql(parts: readonly Sql[], separator: string): Sql {
  return parts.flatMap((part, index) => (index === 0 ? part : [separator, ...part]));
}

export function whereClause(conditions: readonly Sql[]): Sql {
  return conditions.length === 0 ? [] : sql` WHERE ${joinSql(conditions, ' AND ')}`;
}

export function parametersOf(query: Sql): Parameter[] {
  return query.flatMap((part) => (typeof part === 'string' ? [] : [part.value]));
}

export function toStatement(query: Sql, placeholder: (position: number) => string): Statement {
  let position = 0;
  const text = query.map((part) => (typeof part === 'string' ? part : placeholder(++position))).join('');
  return { text, values: parametersOf(query) };
}

function showValue(value: Parameter): string {
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string') {
    return JSON.stringify(value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}...` : value);
  }
  return `[${showList(value)}]`;
}

function showList(values: readonly Parameter[]): string {
  const shown = values.slice(0, SHOWN_LIST_ITEMS).map(showValue).join(', ');
  return values.length > SHOWN_LIST_ITEMS ? `${shown}, ... ${values.length - SHOWN_LIST_ITEMS} more` : shown;
}

/** Lines for EXPLAIN, with long lists abridged. */
export function describeStatement({ text, values }: Statement): string[] {
  const repeatedPlaceholders = /(?<=IN \()([^?]{0,20}\?[^?]{0,100}?)(?:, \1){10,}/g;
  const abridged = text.replace(repeatedPlaceholders, (list, item: string) => {
    return `${item}, ... ${list.split('?').length - 2} more`;
  });
  return [`sql: ${abridged}`, ...(values.length > 0 ? [`parameters: ${showList(values)}`] : [])];
}
