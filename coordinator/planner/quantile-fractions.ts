import { wordSet } from '../../base/index.ts';
import { call, constant, type Expression, numberOf } from './expression.ts';

export const DISCRETE_QUANTILES = wordSet('quantile quantile_disc');
/** Their second argument names an aggregate, and the rest are its own. */
const LIST_AGGREGATES = wordSet('aggregate array_aggr array_aggregate list_aggr list_aggregate');

/** A DOUBLE gives back any decimal of this many digits. */
const DIGITS = 15;
const SCALE = 10n ** BigInt(DIGITS);

/** The constant second argument of a quantile. */
export interface Fractions {
  /** Negative ones count from the top, and so does -0. */
  readonly fractions: readonly number[];
  readonly isList: boolean;
}

export function fractionsOf(argument: Expression | undefined): Fractions | undefined {
  if (!argument) return undefined;
  const given = argument.kind === 'cast' ? argument.args[0] : argument;
  const isList = given.kind === 'call' && given.name === 'list_value';
  const fractions = (isList ? given.args : [argument]).map(numberOf);
  const isKnown = fractions.length > 0 && fractions.every((fraction) => fraction !== undefined);
  return isKnown ? { fractions, isList } : undefined;
}

const areDecimals = ({ fractions }: Fractions): boolean =>
  fractions.every((fraction) => Number(fraction.toFixed(DIGITS)) === fraction);

/**
 * The arguments of a call, with a discrete quantile's fractions as decimals. The optimiser writes them as DOUBLEs,
 * in which 0.55 of 100 rows is more than 55. A decimal has no -0, and a zero needs none.
 */
export function withExactFractions(name: string, args: Expression[]): Expression[] {
  if (LIST_AGGREGATES.has(name) && args[1]?.kind === 'constant')
    return [args[0] as Expression, ...withExactFractions(args[1].literal?.text.toLowerCase() ?? '', args.slice(1))];
  const given = DISCRETE_QUANTILES.has(name) ? fractionsOf(args[1]) : undefined;
  if (!given || !areDecimals(given) || !given.fractions.some(Boolean)) return args;
  const decimals = given.fractions.map((fraction) => constant(fraction.toFixed(DIGITS).replace(/\.?0+$/, '')));
  return args.with(1, given.isList ? call('list_value', ...decimals) : (decimals[0] as Expression));
}

/** The position from 0 of a discrete quantile among so many values, by the kernel's arithmetic. */
export function discretePosition(all: Fractions, share: number, count: number): number {
  const after = areDecimals(all)
    ? Number((BigInt(count) * (SCALE - BigInt(share.toFixed(DIGITS).replace('.', '')))) / SCALE)
    : Math.floor(count - count * share);
  return Math.max(1, count - after) - 1;
}
