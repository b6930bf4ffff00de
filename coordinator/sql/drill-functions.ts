import { invalid, isOf, messageOf, parseType } from '../../base/index.ts';
import type { StatementOptions } from '../../kernel/index.ts';
import type { Binder } from './binder.ts';
import { applyEdits, type Edit } from './edited-sql.ts';
import { closingBracket, isWord, type Token, tokenize } from './lexer.ts';

interface DrillCall {
  readonly isFlatten: boolean;
  readonly name: Token;
  readonly open: Token;
  readonly close: Token;
  /** The position of the SELECT that it is in. */
  readonly select: number;
}

/** The text before and after a call's argument. */
type Wrapping = readonly [before: string, after: string];

/** Quoted, so that it is not looked at again. */
const KEPT: Wrapping = ['"flatten"(', ')'];

function findCalls(sql: string): DrillCall[] {
  const tokens = tokenize(sql);
  return tokens.flatMap((name, index) => {
    const open = tokens[index + 1];
    if (!isWord(name, 'FLATTEN', 'KVGEN') || open?.text !== '(' || tokens[index - 1]?.text === '.') return [];
    const end = closingBracket(tokens, index + 1);
    const close = tokens[end];
    let depth = name.depth;
    const select = tokens.slice(0, index).findLastIndex((token) => {
      depth = Math.min(depth, token.depth);
      return token.depth === depth && isWord(token, 'SELECT');
    });
    return close ? [{ isFlatten: isWord(name, 'FLATTEN'), name, open, close, select }] : [];
  });
}

function editsOf({ name, open, close }: DrillCall, [before, after]: Wrapping): Edit[] {
  return [
    { start: name.start, end: open.end, replacement: before },
    { start: close.start, end: close.end, replacement: after },
  ];
}

/** Fails to bind, with the call's number and its argument's type in the message. */
const probe = (index: number): Wrapping => [`struct_extract({a: 1}, 'type_of_${index}_' || hex(typeof(`, ')))'];

async function kvgenWrapping(type: string, binder: Binder, options: StatementOptions): Promise<Wrapping> {
  if (isOf(type, 'map')) return ['map_entries(', ')'];
  if (type === 'JSON') return ['map_entries(CAST(', ' AS MAP(VARCHAR, JSON)))'];
  if (!isOf(type, 'struct')) invalid(`KVGEN takes a struct or a map, not ${type}`);
  const values = `SELECT [UNPACK(COLUMNS(*))][1] FROM (SELECT unnest(CAST(NULL AS ${type})))`;
  const [common] = await binder.describe(values, [], options).catch(() => []);
  // A struct has every key of its table, with NULL where a record lacks one.
  return [
    'list_filter(map_entries(CAST(',
    ` AS MAP(VARCHAR, ${common?.type ?? 'VARCHAR'}))), lambda entry: entry.value IS NOT NULL)`,
  ];
}

/** Several FLATTENs of one SELECT give every combination, where `unnest` would pair the lists up. */
function combinations(
  call: DrillCall,
  siblings: readonly DrillCall[],
  argumentOf: (call: DrillCall) => string,
): Wrapping {
  const lengthOf = (calls: readonly DrillCall[]): string =>
    calls.map((other) => `len(${argumentOf(other)})`).join(' * ') || '1';
  const position = siblings.indexOf(call);
  const [outer, inner] = [lengthOf(siblings.slice(0, position)), lengthOf(siblings.slice(position + 1))];
  return ['unnest(repeat("flatten"(list_transform(', `, lambda element: repeat([element], ${inner}))), ${outer}))`];
}

/**
 * Edits that take the place of Drill's `KVGEN(map)` and `FLATTEN(list)`, if there are any. What they mean depends on the
 * argument's type: on a list of lists, `flatten` stays the kernel's own function. `tables` makes the query bind.
 */
export async function drillFunctionEdits(
  sql: string,
  tables: readonly Edit[],
  binder: Binder,
  options: StatementOptions,
): Promise<Edit[]> {
  const calls = findCalls(sql);
  const wrappings = new Map<DrillCall, Wrapping>();
  const edits = (): Edit[] => calls.flatMap((call, index) => editsOf(call, wrappings.get(call) ?? probe(index)));
  while (wrappings.size < calls.length) {
    const failure = await binder.describe(sql, [...tables, ...edits()], options).then(
      () => undefined,
      (error: unknown) => error,
    );
    const [, index, hex = ''] = /type_of_(\d+)_([\da-f]+)/i.exec(messageOf(failure)) ?? [];
    const call = calls[Number(index)];
    if (!call) {
      if (failure) throw failure;
      // The rest are in a CTE that nothing reads.
      for (const unbound of calls) if (!wrappings.has(unbound)) wrappings.set(unbound, KEPT);
      break;
    }
    const type = Buffer.from(hex, 'hex').toString();
    const read = parseType(type);
    const flattening: Wrapping = read.kind === 'list' && read.element.kind !== 'list' ? ['unnest(', ')'] : KEPT;
    wrappings.set(call, call.isFlatten ? flattening : await kvgenWrapping(type, binder, options));
  }
  const changed = calls.filter((call) => wrappings.get(call) !== KEPT);
  if (changed.length === 0) return [];

  const unnested = changed.filter(({ isFlatten }) => isFlatten);
  const argumentOf = ({ open, close }: DrillCall): string => {
    const inside = edits().filter(({ start }) => start >= open.end && start < close.start);
    return applyEdits(sql.slice(0, close.start), inside).slice(open.end);
  };
  for (const call of unnested) {
    const siblings = unnested.filter(({ select }) => select === call.select);
    if (siblings.length > 1) wrappings.set(call, combinations(call, siblings, argumentOf));
  }
  return edits();
}
