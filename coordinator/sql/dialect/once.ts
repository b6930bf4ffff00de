import { bracketed, render, type Sql, separated, sequence, sql } from './sql.ts';

/** A lighter operand is written out again, where the optimiser and the sources can still see it. */
const MAX_REPEATED_WEIGHT = 12;

/** Makes `withVariables` bind an operand even if it is a constant. */
export const nonConstant = (operand: Sql): Sql => ({ ...operand, isConstant: false });

/** Evaluates each operand a single time, and gives `build` variables for them, which may also stand inside a lambda. */
export function withVariables<Operand extends Sql>(
  operands: readonly Operand[],
  build: (...operands: Operand[]) => Sql,
): Sql {
  const bound = operands.filter(({ isConstant, weight }) => !isConstant || weight > MAX_REPEATED_WEIGHT);
  const nameOf = (operand: Operand): string => `_operand${bound.indexOf(operand)}`;
  const variableFor = (operand: Operand): Operand => {
    const name = nameOf(operand);
    return { ...operand, parts: [name], weight: 1, isConstant: false, isCompound: false, outline: name };
  };
  const body = build(...operands.map((operand) => (bound.includes(operand) ? variableFor(operand) : operand)));
  if (bound.length === 0) return body;
  const call = sql`invoke(lambda ${separated(bound.map(nameOf))}: ${{ ...sequence([bracketed(body)]), isConstant: true }}, ${separated(bound)})`;
  return { ...call, type: body.type };
}

/** What `build` makes, with no heavy or volatile operand written twice. So nesting cannot make the text explode. */
export function once<Operand extends Sql>(operands: readonly Operand[], build: (...operands: Operand[]) => Sql): Sql {
  const direct = build(...operands);
  const uses = new Map<Sql['parts'], number>();
  for (const { parts, weight } of operands) if (weight > MAX_REPEATED_WEIGHT) uses.set(parts, 0);
  if (uses.size === 0) return direct;
  render(direct, ({ parts }) => {
    const count = uses.get(parts);
    if (count !== undefined) uses.set(parts, count + 1);
    return count === undefined ? undefined : '';
  });
  return [...uses.values()].some((count) => count > 1) ? withVariables(operands, build) : direct;
}
