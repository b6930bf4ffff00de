import { placesOf } from '../numerals.ts';
import type { Scope } from './scope.ts';
import { bracketed, type Sql } from './sql.ts';
import { unlessInvalid } from './type-finder.ts';
import { decimalOf, isDecimal, isInteger, numeral } from './types.ts';

const placesIn = ({ literal }: Sql): number => (literal?.kind === 'text' ? placesOf(literal.value) : 0);

/**
 * The operands of one operator, with a string such as `'19.99'` as its number where the kernel would round it to the type
 * of another. A parameter that is a decimal comes as such a string.
 */
export async function withExactNumerals(operands: readonly Sql[], { types }: Scope): Promise<readonly Sql[]> {
  const other = operands.some(placesIn) ? operands.find(({ literal }) => literal?.kind !== 'text') : undefined;
  const type = (other && (await unlessInvalid(types.typeOf(other)))) ?? '';
  if (!other || !(isInteger(type) || isDecimal(type))) return operands;
  const scale = isDecimal(type) ? decimalOf({ ...other, type }).scale : 0;
  if (operands.every((operand) => placesIn(operand) <= scale)) return operands;
  return operands.map((operand) =>
    placesIn(operand) > 0 ? bracketed(numeral(operand.literal?.value ?? '')) : operand,
  );
}
