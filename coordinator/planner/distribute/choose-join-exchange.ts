import { sumBy } from '../../../base/index.ts';
import { areSameRanges } from '../fragments/key-ranges.ts';
import {
  bytesOf,
  costsOf,
  isGroupedBy,
  isInOnePlace,
  type Partitioning,
  type Relation,
  type Runner,
  sizeOf,
} from '../fragments/relation.ts';
import { isReplicable, mayReplicate, repeatCost } from '../fragments/replicate.ts';
import { type Rescan, rescanBy } from '../fragments/rescan.ts';
import type { Join, JoinKey } from '../plan.ts';
import { mayCopy, otherSide, SIDES, type Side, type Sides } from './join-sides.ts';

export type JoinExchange =
  /** `side` goes to every task of the other side, which stays where it is. */
  | { readonly kind: 'copy'; readonly side: Side }
  /** Each side in `moves` is partitioned by `keys`, into `ranges` or else by hash. Any other side already is. */
  | {
      readonly kind: 'shuffle';
      readonly keys: readonly JoinKey[];
      readonly moves: readonly Side[];
      readonly ranges?: Partitioning['ranges'];
    };

/** The join keys that a side is already partitioned by, in the order of its hash. */
function keysOfPartitioning(join: Join, { partitioning }: Relation, side: Side): JoinKey[] | undefined {
  const keys = partitioning?.keys.flatMap((equal) => join.keys.find((key) => equal.includes(key[side])) ?? []);
  return keys?.length === partitioning?.keys.length ? keys : undefined;
}

function shuffles(join: Join, sides: Sides<Relation>): JoinExchange[] {
  const keeping = SIDES.flatMap((side): JoinExchange[] => {
    const keys = keysOfPartitioning(join, sides[side], side);
    if (!keys) return [];
    const other = otherSide(side);
    const { keys: otherKeys = [], types } = sides[other].partitioning ?? {};
    const ranges = sides[side].partitioning?.ranges;
    // Ranges share out the rows that they came from evenly, which says little of a larger side that is not sorted too.
    const otherColumns = keys.map((key) => key[other]);
    const isOtherSorted = sides[other].partitioning?.ranges && isGroupedBy(sides[other], otherColumns);
    if (ranges && !isOtherSorted && bytesOf(sides[side]) < bytesOf(sides[other])) return [];
    const isAligned =
      areSameRanges(ranges, sides[other].partitioning?.ranges) &&
      String(types) === String(sides[side].partitioning?.types) &&
      otherKeys.every((equal, index) => keys[index] && equal.includes(keys[index][other]));
    return [{ kind: 'shuffle', keys, ranges, moves: isAligned ? [] : [other] }];
  });
  return join.keys.length > 0 ? [...keeping, { kind: 'shuffle', keys: join.keys, moves: SIDES }] : [];
}

function copies(join: Join, sides: Sides<Relation>, runner: Runner): JoinExchange[] {
  return SIDES.toReversed().flatMap((side): JoinExchange[] => {
    const target = sides[otherSide(side)];
    if (!isInOnePlace(target)) return mayCopy(join, side) ? [{ kind: 'copy', side }] : [];
    // One copy suits any join, but the larger side is never funnelled to the smaller, nor anything to the coordinator.
    const isSmaller = bytesOf(sides[side]) <= bytesOf(target) || costsOf(runner).isCheapToMove(bytesOf(sides[side]));
    // A small table comes to rows that would have to be stored to go to it.
    const comesOver = isReplicable(runner, sides[side]) && !isReplicable(runner, target);
    return (isSmaller || comesOver) && target.sites[0] !== runner.coordinator ? [{ kind: 'copy', side }] : [];
  });
}

export type Shuffle = Extract<JoinExchange, { kind: 'shuffle' }>;

/** A side that must move, partitioned by a rescan instead, if that is cheaper. */
export function rescanOf(
  runner: Runner,
  { keys, ranges }: Shuffle,
  side: Side,
  relation: Relation,
): Rescan | undefined {
  const rescan = ranges
    ? undefined
    : rescanBy(
        runner,
        relation,
        keys.map((key) => key[side]),
      );
  return rescan && rescan.cost < costsOf(runner).shuffle(sizeOf(relation), false) ? rescan : undefined;
}

function costOf(exchange: JoinExchange, sides: Sides<Relation>, runner: Runner): number {
  const costs = costsOf(runner);
  if (exchange.kind === 'shuffle') {
    const moving = (side: Side): number =>
      rescanOf(runner, exchange, side, sides[side])?.cost ??
      costs.shuffle(
        sizeOf(sides[side]),
        Boolean(sides[side].stored),
        Boolean(exchange.ranges && sides[side].partitioning?.ranges),
      );
    return sumBy(exchange.moves, moving);
  }
  const [copied, targets] = [sides[exchange.side], sides[otherSide(exchange.side)].sites.length];
  return mayReplicate(runner, copied)
    ? costs.replicate(sizeOf(copied), targets, repeatCost(copied.plan))
    : costs.broadcast(sizeOf(copied), targets, Boolean(copied.stored));
}

/** The cheapest legal way to bring matching rows together, of the kind that is forced if there is one. */
export function chooseJoinExchange(join: Join, sides: Sides<Relation>, runner: Runner): JoinExchange | undefined {
  const all = [...shuffles(join, sides), ...copies(join, sides, runner)];
  const forcedKind = { auto: undefined, broadcast: 'copy', shuffle: 'shuffle' }[runner.settings.joinDistribution];
  const forced = all.filter(({ kind }) => kind === forcedKind);
  return (forced.length > 0 ? forced : all).toSorted((a, b) => costOf(a, sides, runner) - costOf(b, sides, runner))[0];
}
