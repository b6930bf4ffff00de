import { type ColumnId, constant } from '../expression.ts';
import { broadcast, broadcastInFewPulls, shuffle, shuffleByRanges, spread } from '../fragments/exchanges.ts';
import { isGroupedBy, isInOnePlace, type Relation, type StoredRelation } from '../fragments/relation.ts';
import { isReplicable, replicate } from '../fragments/replicate.ts';
import { store } from '../fragments/stored-rows.ts';
import type { Join } from '../plan.ts';
import { extend, outputsOf } from '../plan-tree.ts';
import { storedColumn } from '../render-inputs.ts';
import { chooseJoinExchange, type JoinExchange } from './choose-join-exchange.ts';
import { unionAll } from './distribute-set-operation.ts';
import { joinInOnePlace, joinInPlace } from './join-in-place.ts';
import { bySide, mayCopy, otherSide, SIDES, type Side, type Sides } from './join-sides.ts';
import type { Planning } from './planning.ts';
import { findSkew, isSkewed, NO_SKEW, shuffleAroundSkew } from './skewed-keys.ts';

/** A join without keys that compares more pairs than this is worth spreading over all daemons. */
const MANY_PAIRS = 1e8;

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
  const padded = {
    relation: { ...unmatched, plan: extend(unmatched.plan, nulls) },
    columns: [...nulls.map(({ id }) => id), ...outputsOf(right.plan)],
  };
  return unionAll([{ relation: matched, columns: outputs }, padded], outputs, false);
}

/** Brings the rows of two sides together. A side is stored, and so measured, only once the choice would move it. */
export class JoinPlacement {
  readonly #join: Join;
  readonly #planning: Planning;
  readonly #sides: Record<Side, Relation>;
  readonly #beforeStoring: (side: Side, relation: Relation) => Promise<Relation>;

  constructor(
    join: Join,
    sides: Sides<Relation>,
    planning: Planning,
    beforeStoring: (side: Side, relation: Relation) => Promise<Relation>,
  ) {
    this.#join = join;
    this.#sides = { ...sides };
    this.#planning = planning;
    this.#beforeStoring = beforeStoring;
  }

  async place(): Promise<Relation> {
    const [join, sides, { runner }] = [this.#join, this.#sides, this.#planning];
    const isHeavy = join.keys.length === 0 && sides.left.rows * sides.right.rows > MANY_PAIRS;
    if (isHeavy && runner.daemons.length > 1 && !this.#planning.onePlace) {
      const larger = sides.left.rows >= sides.right.rows ? 'left' : 'right';
      const kept = SIDES.find((side) => !mayCopy(join, side)) ?? larger;
      if (isInOnePlace(sides[kept])) sides[kept] = spread(runner, await this.#stored(kept));
    }
    const isTogether =
      isInOnePlace(sides.left) && isInOnePlace(sides.right) && sides.left.sites[0] === sides.right.sites[0];
    const mustShuffle = runner.settings.joinDistribution === 'shuffle' && runner.daemons.length > 1;
    if (isTogether && (!mustShuffle || this.#planning.onePlace || join.keys.length === 0))
      return joinInPlace(join, sides);

    const exchange = chooseJoinExchange(join, sides, runner);
    if (!exchange) {
      if (join.type !== 'full' || join.method !== 'regular') return joinInOnePlace(runner, join, sides);
      return fullJoinInTwoParts(this.#planning, join, await this.#bothStored());
    }
    if (exchange.kind === 'copy' && isReplicable(runner, sides[exchange.side])) {
      const replicas = replicate(sides[exchange.side], sides[otherSide(exchange.side)].sites);
      return joinInPlace(join, { ...sides, [exchange.side]: replicas });
    }
    const moves = exchange.kind === 'copy' ? [exchange.side] : exchange.moves;
    const unmeasured = moves.find((side) => !sides[side].stored);
    if (unmeasured) {
      await this.#stored(unmeasured);
      return this.place();
    }
    if (exchange.kind === 'shuffle') return this.#shuffle(exchange);
    const copy = await broadcastInFewPulls(
      runner,
      await this.#stored(exchange.side),
      sides[otherSide(exchange.side)].sites,
    );
    return joinInPlace(join, { ...sides, [exchange.side]: copy });
  }

  async #shuffle({ keys, moves, ranges }: Extract<JoinExchange, { kind: 'shuffle' }>): Promise<Relation> {
    const [join, sides, { runner }] = [this.#join, this.#sides, this.#planning];
    const keysOf = (side: Side): ColumnId[] => keys.map((key) => key[side]);
    const types = bySide((side) => {
      const { stored, partitioning } = sides[side];
      return String(
        moves.includes(side) && stored ? keysOf(side).map((id) => storedColumn(stored, id).type) : partitioning?.types,
      );
    });
    // Equal values of different types hash differently. The optimiser casts keys to one type, so this is a last guard.
    if (types.left !== types.right) return joinInOnePlace(runner, join, sides);

    const isSortedLikeOther = (side: Side): boolean =>
      Boolean(ranges && sides[side].partitioning?.ranges && isGroupedBy(sides[side], keysOf(side)));
    const [left = NO_SKEW, right = NO_SKEW] = await Promise.all(
      SIDES.map(async (side) =>
        moves.includes(side) && !isSortedLikeOther(side)
          ? findSkew(runner, await this.#stored(side), keys, side)
          : NO_SKEW,
      ),
    );
    if (isSkewed(left) || isSkewed(right)) {
      return joinInPlace(join, shuffleAroundSkew(runner, join, keys, await this.#bothStored(), { left, right }));
    }
    const moved = (side: Side): Relation =>
      ranges
        ? shuffleByRanges(runner, sides[side] as StoredRelation, keysOf(side)[0] as ColumnId, ranges)
        : shuffle(runner, sides[side] as StoredRelation, keysOf(side));
    return joinInPlace(
      join,
      bySide((side) => (moves.includes(side) ? moved(side) : sides[side])),
    );
  }

  async #stored(side: Side): Promise<StoredRelation> {
    const stored = await store(this.#planning.runner, await this.#beforeStoring(side, this.#sides[side]));
    this.#sides[side] = stored;
    return stored;
  }

  async #bothStored(): Promise<Sides<StoredRelation>> {
    return { left: await this.#stored('left'), right: await this.#stored('right') };
  }
}
