import { type ColumnId, constant } from '../expression.ts';
import {
  broadcast,
  broadcastInFewPulls,
  shuffle,
  shuffleByRanges,
  spread,
  storedKey,
  storeForShuffle,
} from '../fragments/exchanges.ts';
import {
  costsOf,
  isGroupedBy,
  isInOnePlace,
  type Relation,
  type Runner,
  type StoredRelation,
} from '../fragments/relation.ts';
import { mayReplicate, replicate } from '../fragments/replicate.ts';
import { store } from '../fragments/stored-rows.ts';
import type { Join } from '../plan.ts';
import { extend, idsOf, outputsOf } from '../plan-tree.ts';
import { storedColumn } from '../render-inputs.ts';
import { chooseJoinExchange, rescanOf, type Shuffle } from './choose-join-exchange.ts';
import { unionAll } from './distribute-set-operation.ts';
import { joinInOnePlace, joinInPlace } from './join-in-place.ts';
import { bySide, mayCopy, otherSide, SIDES, type Side, type Sides } from './join-sides.ts';
import type { Planning } from './planning.ts';
import { findSkew, isSkewed, NO_SKEW, type Skew, shuffleAroundSkew } from './skewed-keys.ts';

type StoreSide = (side: Side) => Promise<StoredRelation>;

async function bothSides(stored: StoreSide): Promise<Sides<StoredRelation>> {
  return { left: await stored('left'), right: await stored('right') };
}

/** With no keys, a full join is a left join and then the right side's unmatched rows. */
function fullJoinInTwoParts(planning: Planning, join: Join, { left, right }: Sides<StoredRelation>): Relation {
  const matched = joinInPlace({ ...join, type: 'left' }, { left, right: broadcast(right, left.sites) });
  const turned: Join = { ...join, type: 'anti', left: join.right, right: join.left };
  const unmatched = joinInPlace(turned, { left: right, right: broadcast(left, right.sites) });
  const nulls = outputsOf(left.plan).map((id) => ({
    id: planning.ids.like(id),
    expression: constant(`CAST(NULL AS ${storedColumn(left.stored, id).type || '"NULL"'})`),
  }));
  const outputs = outputsOf(matched.plan);
  const columns = [...idsOf(nulls), ...outputsOf(right.plan)];
  const padded = { relation: { ...unmatched, plan: extend(unmatched.plan, nulls) }, columns };
  return unionAll([{ relation: matched, columns: outputs }, padded], outputs, false);
}

/** Brings the rows of two sides together. A side is stored, and so measured, only once the choice would move it. */
export async function placeJoin(
  join: Join,
  sides: Sides<Relation>,
  planning: Planning,
  beforeStoring: (side: Side, relation: Relation) => Promise<Relation>,
): Promise<Relation> {
  const { runner, onePlace } = planning;
  const stored: StoreSide = async (side) => store(runner, await beforeStoring(side, sides[side]));
  const isHeavy = join.keys.length === 0 && costsOf(runner).isWorthSpreading(sides.left.rows * sides.right.rows);
  if (isHeavy && runner.daemons.length > 1 && !onePlace) {
    const larger = sides.left.rows >= sides.right.rows ? 'left' : 'right';
    const kept = SIDES.find((side) => !mayCopy(join, side)) ?? larger;
    if (isInOnePlace(sides[kept])) sides = { ...sides, [kept]: spread(runner, await stored(kept)) };
  }
  const isTogether =
    isInOnePlace(sides.left) && isInOnePlace(sides.right) && sides.left.sites[0] === sides.right.sites[0];
  const mustShuffle = runner.settings.joinDistribution === 'shuffle' && runner.daemons.length > 1;
  if (isTogether && (!mustShuffle || onePlace || join.keys.length === 0)) return joinInPlace(join, sides);

  const exchange = chooseJoinExchange(join, sides, runner);
  if (!exchange) {
    if (join.type !== 'full' || join.method !== 'regular') return joinInOnePlace(runner, join, sides);
    return fullJoinInTwoParts(planning, join, await bothSides(stored));
  }
  if (exchange.kind === 'copy' && mayReplicate(runner, sides[exchange.side])) {
    const replicas = replicate(sides[exchange.side], sides[otherSide(exchange.side)].sites);
    return joinInPlace(join, { ...sides, [exchange.side]: replicas });
  }
  const moves = exchange.kind === 'copy' ? [exchange.side] : exchange.moves;
  const keysOf = (side: Side): ColumnId[] =>
    (exchange.kind === 'shuffle' && !exchange.ranges ? exchange.keys : []).map((key) => key[side]);
  const rescanned = bySide((side) =>
    exchange.kind === 'shuffle' && moves.includes(side) ? rescanOf(runner, exchange, side, sides[side]) : undefined,
  );
  const unmeasured = moves.find((side) => !sides[side].stored && !rescanned[side]);
  if (unmeasured) {
    const measured = await storeForShuffle(
      runner,
      await beforeStoring(unmeasured, sides[unmeasured]),
      keysOf(unmeasured),
    );
    return placeJoin(join, { ...sides, [unmeasured]: measured }, planning, beforeStoring);
  }
  if (exchange.kind === 'shuffle') {
    const ready = async (side: Side): Promise<Relation> =>
      rescanned[side]?.take() ??
      (moves.includes(side) && keysOf(side).length > 0
        ? storeForShuffle(runner, sides[side], keysOf(side))
        : sides[side]);
    const placed = { left: await ready('left'), right: await ready('right') };
    const rest = { ...exchange, moves: moves.filter((side) => !rescanned[side]) };
    return shuffleJoin(runner, join, placed, rest, async (side) =>
      placed[side].stored ? (placed[side] as StoredRelation) : stored(side),
    );
  }
  const copy = await broadcastInFewPulls(runner, await stored(exchange.side), sides[otherSide(exchange.side)].sites);
  return joinInPlace(join, { ...sides, [exchange.side]: copy });
}

/** The sides that move have been stored. */
async function shuffleJoin(
  runner: Runner,
  join: Join,
  sides: Sides<Relation>,
  { keys, moves, ranges }: Shuffle,
  stored: StoreSide,
): Promise<Relation> {
  const keysOf = (side: Side): ColumnId[] => keys.map((key) => key[side]);
  const moving = (side: Side): StoredRelation => sides[side] as StoredRelation;
  const typesOf = (side: Side): readonly string[] | undefined =>
    moves.includes(side)
      ? storedKey(moving(side), keysOf(side)).map(({ type }) => type)
      : sides[side].partitioning?.types;
  // Equal values of different types hash differently. The optimiser casts keys to one type, so this is a last guard.
  if (String(typesOf('left')) !== String(typesOf('right'))) return joinInOnePlace(runner, join, sides);

  const isSortedLikeOther = (side: Side): boolean =>
    Boolean(ranges && sides[side].partitioning?.ranges && isGroupedBy(sides[side], keysOf(side)));
  const skewOf = async (side: Side): Promise<Skew> =>
    moves.includes(side) && !isSortedLikeOther(side) ? findSkew(runner, moving(side), keys, side) : NO_SKEW;
  const [left, right] = await Promise.all([skewOf('left'), skewOf('right')]);
  if (isSkewed(left) || isSkewed(right)) {
    return joinInPlace(join, shuffleAroundSkew(runner, join, keys, await bothSides(stored), { left, right }));
  }
  const placed = (side: Side): Relation => {
    if (!moves.includes(side)) return sides[side];
    if (!ranges && keys.length === 1) runner.hot?.noteShuffle(keysOf(side)[0] as ColumnId);
    if (!ranges) return shuffle(runner, moving(side), keysOf(side));
    return shuffleByRanges(runner, moving(side), keysOf(side)[0] as ColumnId, ranges);
  };
  return joinInPlace(join, bySide(placed));
}
