import { quoteName } from '../../base/index.ts';
import { type ColumnId, operatorOf, orderByPieces, type SortKey, separated } from './expression.ts';
import type { Frame, PlainWindowCall, WindowCall } from './plan.ts';

/** The frame of a window that states none. */
export const UP_TO_PEERS: Frame = { units: 'RANGE', start: -Infinity, end: 0 };

function boundSql(offset: number): string {
  if (offset === 0) return 'CURRENT ROW';
  return `${Number.isFinite(offset) ? Math.abs(offset) : 'UNBOUNDED'} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
}

/** A call over all rows, in this order. */
export function windowCall(id: ColumnId, plain: PlainWindowCall, orderBy: readonly SortKey[]): WindowCall {
  const { name, args, filter, frame } = plain;
  const isStated =
    frame.units !== UP_TO_PEERS.units || frame.start !== UP_TO_PEERS.start || frame.end !== UP_TO_PEERS.end;
  const expression = operatorOf('WINDOW', [
    `${quoteName(name)}(`,
    ...separated(args, ', '),
    ...(filter ? [') FILTER (WHERE ', filter] : []),
    ') OVER (',
    ...orderByPieces(orderBy),
    isStated ? ` ${frame.units} BETWEEN ${boundSql(frame.start)} AND ${boundSql(frame.end)})` : ')',
  ]);
  return { id, expression, orderBy, plain };
}
