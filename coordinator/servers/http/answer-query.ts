import { randomUUID } from 'node:crypto';
import { type Column, toSpringbokError } from '../../../base/index.ts';
import type { Call } from '../../../impalad/index.ts';
import type { Principal } from '../../access/principal.ts';
import type { Engine } from '../../engine.ts';
import type { ResultItem, SessionState, StatementRequest } from '../../request.ts';
import { SPREADSHEET_CSV } from '../../results/csv.ts';
import type { Exporter } from '../../results/exporter.ts';
import { jsonRowWriter } from '../../results/json.ts';
import { inChunks, printingExporter, type TextFormat } from '../../results/printer.ts';
import { API_FORMATS, type ApiFormat, readQuery } from './read-query.ts';
import { ResultBody } from './result-body.ts';
import { SealedSources } from './sealed-sources.ts';
import { eventsOf, sendEvents } from './send-events.ts';

/** One object, with the rows as arrays. `closing` gives its fields after the rows. */
function jsonAnswer(id: string, closing: () => object): TextFormat {
  return (columns) => {
    const opening = `{"id":"${id}","columns":${JSON.stringify(columns, ['name', 'type'])},"rows":[`;
    let rowCount = 0;
    return {
      add(batch): Iterable<string> {
        const jsonOf = jsonRowWriter(batch, columns, 'portable');
        return inChunks(batch, (row) => `${rowCount++ === 0 ? opening : ','}\n${jsonOf(row)}`);
      },
      end: () => [`${rowCount === 0 ? opening : '\n'}],${JSON.stringify({ rowCount, ...closing() }).slice(1)}\n`],
    };
  };
}

interface Answer {
  readonly id: string;
  readonly format: Exclude<ApiFormat, 'events'>;
  readonly state: SessionState;
}

async function sendResult(call: Call, items: AsyncIterable<ResultItem>, { id, format, state }: Answer): Promise<void> {
  let open: { readonly body: ResultBody; readonly exporter: Exporter } | undefined;
  const begin = async (columns: readonly Column[]): Promise<NonNullable<typeof open>> => {
    const body = new ResultBody(call, API_FORMATS[format].mediaType);
    const { write, tell } = body;
    const json = jsonAnswer(id, () => ({ state }));
    const exporter =
      format === 'json'
        ? printingExporter(write, json)
        : await API_FORMATS[format].open({ write, tell, signal: call.signal, lineEnd: SPREADSHEET_CSV.lineEnd });
    exporter.begin(columns, false);
    return { body, exporter };
  };
  try {
    for await (const item of items) {
      if ('batch' in item) await open?.exporter.add(item.batch);
      else if (item.message.kind === 'state') state = item.message.state;
      else if (item.message.kind === 'columns') open = await begin(item.message.columns);
    }
    // A statement without a result has only its state to give, which no other format can hold.
    if (!open) format = 'json';
    open ??= await begin([]);
    await open.exporter.end();
    await open.exporter.finish?.();
    open.body.end();
  } catch (error) {
    const { code, message } = toSpringbokError(error);
    // The quote is never closed.
    if (format === 'json' || format === 'csv') open?.body.spoil(`\n"ERROR ${code}: ${message.replaceAll('"', "'")}\n`);
    throw error;
  } finally {
    await open?.exporter.close?.();
  }
}

export function answerQuery(engine: Engine, call: Call<Principal>): Promise<void> {
  const sealed = new SealedSources(call.identity);
  const { request, format, maxRows } = readQuery(call, sealed);
  const id = randomUUID();
  call.response.setHeader('springbok-query-id', id);
  const options = { id, isClientBehind: () => call.response.writableNeedDrain };
  const run = (onParsed?: StatementRequest['onParsed']): AsyncIterable<ResultItem> =>
    sealed.among(engine.execute({ ...request, onParsed }, call.signal, call.identity, options));
  const state = sealed.seal(request.state);
  return format === 'events'
    ? sendEvents(call, eventsOf(run, state, maxRows))
    : sendResult(call, run(), { id, format, state });
}
