import { wordSet } from '../../../../base/index.ts';
import { AGGREGATE_FUNCTIONS } from '../../../sql/kernel-functions.ts';
import {
  type ColumnId,
  call,
  cast,
  column,
  constant,
  type Expression,
  infix,
  numberOf,
  operator,
  type SortKey,
} from '../../expression.ts';
import type { AggregateCall, Frame, PlainWindowCall } from '../../plan.ts';
import { UP_TO_PEERS } from '../../window-call.ts';

/** What a window call over all rows can be made of, when each task has one range of them. */
export interface Parts {
  /** The count of all rows, and of those in earlier tasks. */
  readonly rows: number;
  readonly rowsBefore: Expression;
  readonly orderBy: readonly SortKey[];
  /** The call over the task's own rows. */
  own(call: PlainWindowCall): ColumnId;
  /** An aggregate of all rows of the earlier or the later tasks. `merger` combines the tasks' results. */
  carried(tasks: 'earlier' | 'later', aggregate: Omit<AggregateCall, 'id'>, merger: string): ColumnId;
}

export type Recipe = (parts: Parts) => Expression;

const plus = (...terms: Expression[]): Expression => infix('+', terms);
const minus = (...terms: Expression[]): Expression => infix('-', terms);
const coalesce = (a: Expression, b: Expression): Expression => operator('COALESCE', 'COALESCE(', a, ', ', b, ')');
const divided = (a: Expression, b: Expression): Expression => infix('/', [cast(a, 'DOUBLE'), b]);
const plusCount = (own: ColumnId, carried: ColumnId): Expression =>
  plus(column(own), cast(coalesce(column(carried), constant(0)), 'BIGINT'));
const bare = (name: string): PlainWindowCall => ({ name, args: [], frame: UP_TO_PEERS });

/** A count within the task, as one among all rows. */
const amongAll = (parts: Parts, name: string): Expression => plus(column(parts.own(bare(name))), parts.rowsBefore);

/** The first buckets have one row more than the others. */
function ntile(parts: Parts, wanted: number): Expression {
  const buckets = Math.max(1, Math.min(wanted, parts.rows));
  const size = Math.max(1, Math.floor(parts.rows / buckets));
  const larger = parts.rows % buckets;
  const index = minus(amongAll(parts, 'row_number'), constant(1));
  const inLarger = infix('//', [index, constant(size + 1)]);
  const inSmaller = infix('//', [minus(index, constant(larger)), constant(size)]);
  return plus(call('greatest', inLarger, inSmaller), constant(1));
}

function numbering({ name, args }: PlainWindowCall): Recipe | undefined {
  switch (name) {
    case 'row_number':
    case 'rank':
      return (parts) => amongAll(parts, name);
    case 'dense_rank':
    case 'rank_dense':
      return (parts) => {
        const keys = call('row', ...parts.orderBy.map(({ expression }) => expression));
        return plusCount(
          parts.own(bare(name)),
          parts.carried('earlier', { name: 'count', args: [keys], distinct: true }, 'sum'),
        );
      };
    case 'percent_rank':
      return (parts) => divided(minus(amongAll(parts, 'rank'), constant(1)), constant(Math.max(1, parts.rows - 1)));
    case 'cume_dist':
      return (parts) => divided(amongAll(parts, 'count'), constant(parts.rows));
    case 'ntile': {
      const buckets = args[0] && numberOf(args[0]);
      return buckets && buckets > 0 ? (parts) => ntile(parts, buckets) : undefined;
    }
    default:
      return undefined;
  }
}

/** How two results of an aggregate make one, if neither is NULL. */
const MERGES: ReadonlyMap<string, (a: Expression, b: Expression) => Expression> = new Map([
  ['sum', plus],
  ['min', (a, b) => call('least', a, b)],
  ['max', (a, b) => call('greatest', a, b)],
  ['bool_and', (a, b) => infix('AND', [a, b])],
  ['bool_or', (a, b) => infix('OR', [a, b])],
  ['bit_and', (a, b) => infix('&', [a, b])],
  ['bit_or', (a, b) => infix('|', [a, b])],
  ['bit_xor', (a, b) => call('xor', a, b)],
]);

export const MEANS = wordSet('avg mean');

/** An aggregate from the first row to this one, or from this one to the last. */
function running(plain: PlainWindowCall): Recipe | undefined {
  const { name, args, filter, frame } = plain;
  const tasks =
    frame.start === -Infinity && frame.end === 0 ? 'earlier' : frame.start === 0 && frame.end === Infinity && 'later';
  if (!tasks || args.length > 1) return undefined;
  if (name === 'count' || name === 'count_star') {
    return (parts) => plusCount(parts.own(plain), parts.carried(tasks, { name, args, filter }, 'sum'));
  }
  if (MEANS.has(name)) {
    const [sum, count] = ['sum', 'count'].map((part) => running({ ...plain, name: part })) as [Recipe, Recipe];
    return (parts) => divided(sum(parts), count(parts));
  }
  const merge = MERGES.get(name);
  if (!merge) return undefined;
  return (parts) => {
    const [own, carried] = [column(parts.own(plain)), column(parts.carried(tasks, { name, args, filter }, name))];
    const isNull = (value: Expression): Expression => operator('IS NULL', '(', value, ' IS NULL)');
    return operator(
      'CASE',
      'CASE WHEN ',
      isNull(own),
      ' THEN ',
      carried,
      ' WHEN ',
      isNull(carried),
      ' THEN ',
      own,
      ' ELSE ',
      merge(own, carried),
      ' END',
    );
  };
}

/** For a call that follows from a task's own rows and a summary of the other tasks'. */
export const recipeOf = (plain: PlainWindowCall): Recipe | undefined => numbering(plain) ?? running(plain);

const offsetsOf = ({ start, end }: Frame): number[] => [start, end].map(Math.abs);

/** For a call that needs only so many rows from each end of the other tasks, that number. */
export function reachOf({ name, args, frame }: PlainWindowCall): number | undefined {
  if (name === 'lag' || name === 'lead') {
    const offset = args[1] ? numberOf(args[1]) : 1;
    return offset === undefined ? undefined : Math.abs(offset);
  }
  const isFirstOfAll = name === 'first_value' && frame.start === -Infinity && frame.end >= 0;
  if (isFirstOfAll || (name === 'last_value' && frame.end === Infinity && frame.start <= 0)) return 1;
  const isFramed = AGGREGATE_FUNCTIONS.has(name) || ['first_value', 'last_value', 'nth_value'].includes(name);
  const reach = Math.max(...offsetsOf(frame));
  return isFramed && frame.units === 'ROWS' && Number.isFinite(reach) ? reach : undefined;
}
