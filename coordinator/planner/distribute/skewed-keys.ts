import { groupBy, sumBy } from '../../../base/index.ts';
import {
  type Bucket,
  cannotMatchSql,
  dealtSql,
  identitySql,
  type JoinColumn,
  type OutputPartition,
} from '../../../impalad/index.ts';
import { isLiteralType } from '../connector-filters.ts';
import { FEWEST_TELLING_ROWS, hotShare, SURE_ROWS } from '../cost/estimates.ts';
import { hashLabel, isFew, partitioned } from '../fragments/exchanges.ts';
import type { Relation, Runner, StoredRelation } from '../fragments/relation.ts';
import { summarize } from '../fragments/stored-rows.ts';
import type { Join, JoinKey } from '../plan.ts';
import { storedColumn } from '../render-inputs.ts';
import { bySide, dropsUnmatched, mayCopy, onlyTestsExistence, otherSide, type Side, type Sides } from './join-sides.ts';

interface SampledKey {
  /** Null for rows that cannot match, because a key that is compared with `=` is NULL. */
  readonly hash: bigint | null;
  readonly rows: bigint;
  /** How many daemons the sampled rows would be dealt to. */
  readonly reached: bigint;
}

/** About how many rows a key has, and whether dealing them out is known to give every daemon one. */
type HotKey = { readonly rows: number; readonly reachesAll: boolean };

export interface Skew {
  readonly hasManyNulls: boolean;
  /** By hash. */
  readonly hotKeys: ReadonlyMap<bigint, HotKey>;
}

export const NO_SKEW: Skew = { hasManyNulls: false, hotKeys: new Map() };

export function isSkewed({ hasManyNulls, hotKeys }: Skew): boolean {
  return hasManyNulls || hotKeys.size > 0;
}

/** For other types, such as lists, the kernel gives unequal values like `[]` and NULL the same hash. */
const isToldApartByHash = (type: string): boolean => isLiteralType(type) && type !== 'FLOAT' && type !== 'DOUBLE';

function joinColumns({ stored }: StoredRelation, keys: readonly JoinKey[], side: Side): JoinColumn[] {
  return keys.map((key) => ({ ...storedColumn(stored, key[side]), nullSafe: key.nullSafe }));
}

/** Samples one side of a join for keys that a plain shuffle would pile on one daemon. */
export async function findSkew(
  runner: Runner,
  relation: StoredRelation,
  keys: readonly JoinKey[],
  side: Side,
): Promise<Skew> {
  if (isFew(runner, relation.rows) || relation.rows < FEWEST_TELLING_ROWS) return NO_SKEW;
  const share = hotShare(runner.daemons.length);
  const step = Math.ceil((relation.rows * share) / SURE_ROWS);
  const hotRows = Math.max(FEWEST_TELLING_ROWS, (share * relation.rows) / step);
  const key = joinColumns(relation, keys, side);
  const sampled = await summarize<SampledKey>(
    runner,
    relation,
    [
      `CASE WHEN ${cannotMatchSql(key)} THEN NULL ELSE ${identitySql(key)} END AS hash`,
      'count(*) AS "rows"',
      `count(DISTINCT ${dealtSql(runner.daemons.length)}) AS reached`,
    ],
    `WHERE hash(rowid) % ${step} = 0 GROUP BY 1 HAVING count(*) >= ${hotRows / relation.sites.length / 2}`,
  );
  const totalOf = (counts: readonly SampledKey[]): HotKey => ({
    rows: step * sumBy(counts, ({ rows }) => Number(rows)),
    reachesAll: counts.some(({ reached }) => Number(reached) === runner.daemons.length),
  });
  const totals = [...groupBy(sampled, ({ hash }) => hash)].map(([hash, counts]) => [hash, totalOf(counts)] as const);
  const hot = totals.filter(([, { rows }]) => rows >= hotRows * step);
  return {
    hasManyNulls: hot.some(([key]) => key === null),
    hotKeys: new Map(hot.flatMap(([key, total]) => (key === null ? [] : [[key, total] as const]))),
  };
}

/** The hot keys whose rows on this side are dealt out evenly, while the other side's are copied to every daemon. */
function dealtKeys(join: Join, matchesByHash: boolean, skews: Sides<Skew>, side: Side): bigint[] {
  const other = otherSide(side);
  // A copy of a preserved row does no harm if it is sure to find a match, and so is never reported as unmatched.
  const isSafeIfMatched = matchesByHash && ['left', 'right', 'full'].includes(join.type);
  return [...skews[side].hotKeys].flatMap(([hash, { rows, reachesAll }]) => {
    const otherRows = skews[other].hotKeys.get(hash)?.rows ?? 0;
    const isHeavier = onlyTestsExistence(join, other) || rows > otherRows || (rows === otherRows && side === 'left');
    return isHeavier && (mayCopy(join, other) || (isSafeIfMatched && reachesAll)) ? [hash] : [];
  });
}

/** Shuffles both sides by key, except for their hot keys. The result is not partitioned by the key. */
export function shuffleAroundSkew(
  runner: Runner,
  join: Join,
  keys: readonly JoinKey[],
  sides: Sides<StoredRelation>,
  skews: Sides<Skew>,
): Sides<Relation> {
  const matchesByHash =
    join.method === 'regular' &&
    keys.length === join.conditions.length &&
    keys.every(({ left }) => isToldApartByHash(storedColumn(sides.left.stored, left).type));
  const dealt = bySide((side) => dealtKeys(join, matchesByHash, skews, side));
  return bySide((side) => {
    const [key, dropsNulls] = [joinColumns(sides[side], keys, side), dropsUnmatched(join, side)];
    const hot = { dealt: dealt[side].map(String), copied: dealt[otherSide(side)].map(String) };
    const label = `${hashLabel(keys.map((one) => one[side]))} around skewed keys`;
    const shareOf = (bucket: Bucket): OutputPartition => ({ kind: 'skewedHash', key, dropsNulls, ...hot, ...bucket });
    return partitioned(runner, sides[side], { label, distinct: onlyTestsExistence(join, side) }, shareOf);
  });
}
