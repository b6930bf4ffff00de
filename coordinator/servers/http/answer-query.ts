import { randomUUID } from 'node:crypto';
import { toSpringbokError } from '../../../base/index.ts';
import type { Call } from '../../../impalad/index.ts';
import { principalNamed } from '../../access/principal.ts';
import type { Engine } from '../../engine.ts';
import type { ResultItem, SessionState } from '../../request.ts';
import { SPREADSHEET_CSV } from '../../results/csv.ts';
import { binaryExporter, delimitedExporter, type Exporter } from '../../results/index.ts';
import { FORMATS, type FormatName } from './formats.ts';
import { readQuery } from './read-query.ts';
import { ResultBody } from './result-body.ts';
import { SealedSources } from './sealed-sources.ts';
import { sendEvents } from './send-events.ts';
import { jsonExporter } from './text-exporters.ts';

type FileFormat = Exclude<FormatName, 'events'>;

interface Answer {
  readonly id: string;
  readonly format: FileFormat;
  readonly state: SessionState;
}

async function sendResult(call: Call, items: AsyncIterable<ResultItem>, answer: Answer): Promise<void> {
  let { id, format, state } = answer;
  let open: { readonly body: ResultBody; readonly exporter: Exporter } | undefined;
  const begin = async (): Promise<NonNullable<typeof open>> => {
    const body = new ResultBody(call, FORMATS[format].mediaType);
    if (format === 'json') return { body, exporter: jsonExporter(body.write, id, () => ({ state })) };
    if (format === 'csv') return { body, exporter: delimitedExporter(body.write, SPREADSHEET_CSV, true, body.tell) };
    return { body, exporter: await binaryExporter(format, body.write, call.signal) };
  };
  try {
    for await (const item of items) {
      if ('batch' in item) await open?.exporter.add(item.batch);
      else if (item.message.kind === 'state') state = item.message.state;
      else if (item.message.kind === 'columns') {
        open = await begin();
        open.exporter.begin(item.message.columns, item.message.isPlan);
      }
    }
    if (!open) {
      // A statement without a result has only its state to give, which no other format can hold.
      format = 'json';
      open = await begin();
      open.exporter.begin([], false);
    }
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

export function answerQuery(engine: Engine, call: Call): Promise<void> {
  const sealed = new SealedSources(call.user);
  const query = readQuery(call, sealed);
  const { request, format, isBackground } = query;
  const id = randomUUID();
  call.response.setHeader('springbok-query-id', id);
  const isClientBehind = (): boolean => call.response.writableNeedDrain;
  const items = sealed.among(
    engine.execute(request, call.signal, principalNamed(call.user), { id, isBackground, isClientBehind }),
  );
  const state = sealed.seal(request.state);
  return format === 'events'
    ? sendEvents(call, items, { ...query, request: { ...request, state } })
    : sendResult(call, items, { id, format, state });
}
