import { isLiteralType } from '../connector-filters.ts';
import { bucketSql, hashLabel, hashSql, isFew, route } from '../fragments/exchanges.ts';
import type { Relation, Runner, StoredRelation } from '../fragments/relation.ts';
import { storedColumn, summarize } from '../fragments/stored-rows.ts';
import type { Join, JoinKey } from '../plan.ts';
import { bySide, dropsUnmatched, mayCopy, onlyTestsExistence, otherSide, type Side, type Sides } from './join-sides.ts';

const SAMPLE_ROWS = 20_000;
/** A key is hot if it alone would give a daemon this much of an even share on top of its own. */
const HOT_SHARE = 0.2;
/** Fewer sampled rows than this say nothing. */
const MIN_SAMPLED_ROWS = 20;

interface SampledKey {
  /** Null for rows that cannot match, because a key that is compared with `=` is NULL. */
  readonly hash: bigint | null;
  readonly rows: bigint;
  /** How many daemons the sampled rows would be dealt to. */
  readonly reached: bigint;
}

export interface Skew {
  readonly hasManyNulls: boolean;
  /** By hash: about how many rows, and whether dealing them out is known to give every daemon one. */
  readonly hotKeys: ReadonlyMap<bigint, { readonly rows: number; readonly reachesAll: boolean }>;
}

export const NO_SKEW: Skew = { hasManyNulls: false, hotKeys: new Map() };

export function isSkewed({ hasManyNulls, hotKeys }: Skew): boolean {
  return hasManyNulls || hotKeys.size > 0;
}

/** For other types, such as lists, the kernel gives unequal values like `[]` and NULL the same hash. */
const isToldApartByHash = (type: string): boolean => isLiteralType(type) && type !== 'FLOAT' && type !== 'DOUBLE';

/** `hash` is the shuffle's. `identity` is a hash under which different keys of `isToldApartByHash` types do not meet. */
function keySql(
  relation: StoredRelation,
  keys: readonly JoinKey[],
  side: Side,
): Record<'hash' | 'identity' | 'isNull', string> {
  const columns = keys.map((key) => ({ ...key, ...storedColumn(relation.stored, key[side]) }));
  const hash = hashSql(
    relation,
    keys.map((key) => key[side]),
  );
  // The kernel folds the halves of a 128-bit value together, which gives 0 and -1 the same hash.
  const texts = columns
    .filter(({ type }) => /^(U?HUGEINT|UUID|DECIMAL\(.*\))$/.test(type))
    .map(({ sql }) => `CAST(${sql} AS VARCHAR)`);
  const nullTests = columns.filter(({ nullSafe }) => !nullSafe).map(({ sql }) => `${sql} IS NULL`);
  const identity = texts.length > 0 ? `hash(${hash}, ${texts.join(', ')})` : hash;
  return { hash, identity, isNull: `(${nullTests.join(' OR ') || 'false'})` };
}

const dealtSql = (runner: Runner): string => bucketSql(runner, 'hash(rowid)');

/** Samples one side of a join for keys that a plain shuffle would pile on one daemon. */
export async function findSkew(
  runner: Runner,
  relation: StoredRelation,
  keys: readonly JoinKey[],
  side: Side,
): Promise<Skew> {
  if (isFew(runner, relation.rows) || relation.rows < MIN_SAMPLED_ROWS) return NO_SKEW;
  const step = Math.ceil(relation.rows / SAMPLE_ROWS);
  const hotRows = Math.max(MIN_SAMPLED_ROWS, (HOT_SHARE * relation.rows) / step / runner.daemons.length);
  const { identity, isNull } = keySql(relation, keys, side);
  const sampled = await summarize<SampledKey>(
    runner,
    relation,
    [
      `CASE WHEN ${isNull} THEN NULL ELSE ${identity} END AS hash`,
      'count(*) AS "rows"',
      `count(DISTINCT ${dealtSql(runner)}) AS reached`,
    ],
    `WHERE hash(rowid) % ${step} = 0 GROUP BY 1 HAVING count(*) >= ${hotRows / relation.sites.length / 2}`,
  );
  const totals = new Map<bigint | null, { rows: number; reachesAll: boolean }>();
  for (const key of sampled) {
    const { rows, reachesAll } = totals.get(key.hash) ?? { rows: 0, reachesAll: false };
    totals.set(key.hash, {
      rows: rows + Number(key.rows) * step,
      reachesAll: reachesAll || Number(key.reached) === runner.daemons.length,
    });
  }
  const hot = [...totals].filter(([, { rows }]) => rows >= hotRows * step);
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
    const { hash, identity, isNull } = keySql(sides[side], keys, side);
    const isAmong = (hashes: readonly bigint[]): string =>
      hashes.length > 0 ? `${identity} IN (${hashes.map((value) => `'${value}'::UBIGINT`).join(', ')})` : 'false';
    const where = (target: number): string => {
      const isDealtHere = `${dealtSql(runner)} = ${target}`;
      return `CASE WHEN ${isNull} THEN ${dropsUnmatched(join, side) ? 'false' : isDealtHere}
        WHEN ${isAmong(dealt[side])} THEN ${isDealtHere} WHEN ${isAmong(dealt[otherSide(side)])} THEN true
        ELSE ${bucketSql(runner, hash)} = ${target} END`;
    };
    const label = `${hashLabel(keys.map((key) => key[side]))} around skewed keys`;
    return route(sides[side], runner.daemons, {
      label,
      where,
      byPosition: true,
      distinct: onlyTestsExistence(join, side),
    });
  });
}
