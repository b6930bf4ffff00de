import { wordSet } from '../../../../base/index.ts';
import type { Source, Span } from '../source.ts';

/** A table of a FROM clause, with what joins it to those before it. */
export interface FromItem extends Span {
  /** A comma, a join's keywords or LATERAL VIEW. It is empty for the first table. */
  readonly connector: Span;
  readonly table: Span;
  /** From ON or USING. */
  readonly condition: Span;
}

const JOIN_WORDS = wordSet('NATURAL ASOF POSITIONAL CROSS INNER LEFT RIGHT FULL OUTER SEMI ANTI');
const HINT = /^(BROADCAST|(NO)?SHUFFLE|SCHEDULE_\w+|CONVERT_LIMIT_TO_SAMPLE)$/;

export const isHintAt = (source: Source, index: number): boolean =>
  source.is(index, '[') && HINT.test(source.at(index + 1));

export const isLateralView = (source: Source, index: number): boolean =>
  source.is(index, 'LATERAL') && source.is(index + 1, 'VIEW');

function connectorAt(source: Source, index: number): Span {
  if (!source.is(index, 'JOIN')) return { start: index, end: index + (source.is(index, ',') ? 1 : 2) };
  let start = index;
  while (JOIN_WORDS.has(source.at(start - 1))) start--;
  const bracket = source.is(index + 1, 'BY') ? index + 2 : isHintAt(source, index + 1) ? index + 1 : undefined;
  return { start, end: bracket === undefined ? index + 1 : source.inside(bracket).end + 1 };
}

export function fromItemsOf(source: Source, span: Span): FromItem[] {
  let isInView = false;
  const marks = source.find(span, (index) => {
    if (source.is(index, 'JOIN') || isLateralView(source, index)) {
      isInView = !source.is(index, 'JOIN');
      return true;
    }
    // The commas after a lateral view are between the names of its columns.
    return source.is(index, ',') && !isInView;
  });
  const connectors = [{ start: span.start, end: span.start }, ...marks.map((index) => connectorAt(source, index))];
  return connectors.map((connector, index) => {
    const end = Math.max(connectors[index + 1]?.start ?? span.end, connector.end);
    const isCondition = (at: number): boolean =>
      source.is(at, 'ON') || (source.is(at, 'USING') && source.is(at + 1, '('));
    const [on = end] = source.find({ start: connector.end, end }, isCondition);
    const table = { start: connector.end, end: on };
    return { start: connector.start, end, connector, table, condition: { start: on, end } };
  });
}

/** The dotted name that a span starts with, in lower case, and the position after it. */
export function pathAt(source: Source, start: number): { path: string[]; end: number } {
  const path: string[] = [];
  for (let index = start; ; index += 2) {
    const name = source.nameAt(index);
    if (name === undefined) return { path, end: Math.max(start, index - 1) };
    path.push(name);
    if (!source.is(index + 1, '.')) return { path, end: index + 1 };
  }
}
