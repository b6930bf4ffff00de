import { toSpringbokError } from '../../../base/index.ts';
import type { Call } from '../../../impalad/index.ts';
import type { ResultItem, SessionState, StatementRequest } from '../../request.ts';
import { rowSlices } from '../../results/printer.ts';
import type { QueryEvent, SessionView, TextRow } from '../api.ts';
import { API_FORMATS } from './read-query.ts';
import { send } from './result-body.ts';

/** With `maxRows`, rows of very long values stop sooner, as the client means to hold them all. */
const MAX_PREVIEW_LENGTH = 32e6;

export function sessionViewOf(state: SessionState): SessionView {
  return { state, dialect: state.settings.dialect, database: state.settings.database };
}

export async function* eventsOf(
  run: (onParsed: StatementRequest['onParsed']) => AsyncIterable<ResultItem>,
  state: SessionState,
  maxRows: number,
): AsyncGenerator<QueryEvent> {
  let onlyReads = false;
  const items = run(({ kind }) => {
    onlyReads = /^(query|show|describe)/.test(kind);
  });
  let rowCount = 0;
  let length = 0;
  const fits = (row: TextRow): boolean => {
    if (rowCount >= maxRows || (maxRows < Infinity && length > MAX_PREVIEW_LENGTH)) return false;
    rowCount++;
    for (const value of row) length += 4 + (value?.length ?? 0);
    return true;
  };
  let isCut = false;
  for await (const item of items) {
    if ('batch' in item) {
      for (const chunk of rowSlices<TextRow>(item.batch)) {
        const rows = chunk.filter(fits);
        if (rows.length > 0) yield { kind: 'rows', rows };
        isCut = rows.length < chunk.length;
        if (isCut) break;
      }
      if (isCut) break;
    } else if (item.message.kind === 'state') state = item.message.state;
    else if (item.message.kind === 'columns') yield { ...item.message, onlyReads };
    else if (item.message.kind === 'info') yield { kind: 'info', text: item.message.text };
    else if (item.message.kind === 'progress') yield item.message;
  }
  yield isCut ? { kind: 'cut', rowCount } : { kind: 'end', rowCount, ...sessionViewOf(state) };
}

/** A line of JSON for each thing that happens, as it happens. */
export async function sendEvents(call: Call, events: AsyncIterable<QueryEvent>): Promise<void> {
  const line = (event: QueryEvent): string => `${JSON.stringify(event)}\n`;
  call.response.writeHead(200, { 'content-type': API_FORMATS.events.mediaType }).flushHeaders();
  try {
    for await (const event of events) await send(call, line(event));
  } catch (error) {
    const { code, message } = toSpringbokError(error);
    call.response.write(line({ kind: 'error', code, message }));
  }
  call.response.end();
}
