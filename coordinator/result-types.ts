import type { Column } from '../kernel/index.ts';
import type { OutputForm } from './request.ts';

/** Plain Arrow would garble these, or drop a part of their value. */
const PORTABLE_TYPES: Readonly<Record<string, string>> = {
  BIGNUM: 'VARCHAR',
  BIT: 'VARCHAR',
  UHUGEINT: 'VARCHAR',
  'TIME WITH TIME ZONE': 'VARCHAR',
  VARIANT: 'JSON',
};

// Quoted names and ENUM values are matched only to be passed over. A field's name is followed by a space and its type.
const TYPE_NAME = new RegExp(
  `"(?:[^"]|"")*"|'(?:[^']|'')*'|\\b(?:${Object.keys(PORTABLE_TYPES).join('|')})(?=$|[,)[])`,
  'g',
);

/** For each column, the type that it is cast to for the client, if it needs a cast. */
export function resultTypesOf(columns: readonly Column[], output: OutputForm): Array<string | undefined> {
  return columns.map(({ type }) => {
    const wanted = output === 'text' ? 'VARCHAR' : type.replace(TYPE_NAME, (name) => PORTABLE_TYPES[name] ?? name);
    return wanted === type ? undefined : wanted;
  });
}
