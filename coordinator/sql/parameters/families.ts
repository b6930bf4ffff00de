import { getOrCreate, wordSet } from '../../../base/index.ts';
import { isWord, type Token } from '../lexer.ts';

const SHARING_CALLS = wordSet('COALESCE IFNULL ISNULL NVL NVL2 IF NULLIF GREATEST LEAST LIST_VALUE LIST_PACK ARRAY IN');

/** What is between brackets, or between CASE and END. */
interface Frame {
  /** Set if its values get one type. */
  readonly family: string | undefined;
  /** Whether its items are columns, which get the type of those in other rows or in other queries of a set operation. */
  columns: string | undefined;
  position: number;
}

const startsValue = (before: Token | undefined): boolean =>
  ['(', '[', ','].includes(before?.text ?? '') || isWord(before, 'THEN', 'ELSE', 'SELECT', 'DISTINCT', 'ALL');
const endsValue = (after: Token | undefined): boolean => after?.kind !== 'symbol' || '),];'.includes(after.text);

/** The parameters that the kernel gives one type, as in `coalesce(?, ?)`. It may join those of two set operations. */
export function parameterFamilies(tokens: readonly Token[]): Token[][] {
  const hasSetOperation = tokens.some((token) => isWord(token, 'UNION', 'EXCEPT', 'INTERSECT', 'MINUS'));
  const families = new Map<string, Token[]>();
  const frames: Frame[] = [{ family: undefined, columns: undefined, position: 0 }];
  let rows: { readonly depth: number; readonly columns: string } | undefined;
  for (const [at, token] of tokens.entries()) {
    const frame = frames.at(-1) as Frame;
    const own = frame.columns === undefined ? frame.family : `${frame.columns} ${frame.position}`;
    const before = tokens[at - 1];
    if (token.text === '(' || token.text === '[' || isWord(token, 'CASE')) {
      const isCall = token.text === '(' && !startsValue(before);
      const isRow = rows?.depth === token.depth && (isWord(before, 'VALUES') || before?.text === ',');
      const outer = startsValue(tokens[at - (isCall ? 2 : 1)]) ? own : undefined;
      const shares = token.text !== '(' || isWord(before, ...SHARING_CALLS);
      const family = shares ? (outer ?? String(at)) : isCall ? undefined : outer;
      frames.push({ family, columns: isRow ? rows?.columns : undefined, position: 0 });
    } else if (token.text === ')' || token.text === ']' || isWord(token, 'END')) {
      if (frames.length > 1) frames.pop();
    } else if (token.text === ',') frame.position++;
    else if (isWord(token, 'SELECT'))
      Object.assign(frame, { columns: hasSetOperation ? 'set' : String(at), position: 0 });
    // The rows of an INSERT take the types of its table.
    else if (isWord(token, 'VALUES') && !(token.depth === 0 && isWord(tokens[0], 'INSERT')))
      rows = { depth: token.depth, columns: hasSetOperation ? 'set' : String(at) };
    else if (token.kind === 'parameter' && own !== undefined && startsValue(before) && endsValue(tokens[at + 1])) {
      getOrCreate(families, own, () => []).push(token);
    }
  }
  return [...families.values()];
}
