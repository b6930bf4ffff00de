import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { CsvWriter, SPREADSHEET_CSV } from '../../../../results/csv.ts';
import type { ApiError, QueryDetail } from '../../../api.ts';
import { CUT_OFF, eventsOf, Failure, failureOf, getJson, queryIdOf, request } from '../client.ts';
import type { Result, Run } from '../run-script.ts';
import { Icon, Problem } from '../widgets.tsx';

const FORMATS = { csv: 'CSV', xlsx: 'Excel', json: 'JSON', parquet: 'Parquet', arrow: 'Arrow' };
/** Without the mark, Excel takes the file for another encoding. */
const BYTE_ORDER_MARK = '\ufeff';
const SAVE_TIME_MS = 60_000;

function save(parts: BlobPart[], format: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(format === 'csv' ? [BYTE_ORDER_MARK, ...parts] : parts));
  link.download = `result.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), SAVE_TIME_MS);
}

interface Download {
  readonly parts: BlobPart[];
  readonly notice?: string | undefined;
}

function runAgain({ sql, session }: Run, format: string, signal: AbortSignal): Promise<Response> {
  return request(`query?format=${format}`, {
    method: 'POST',
    body: JSON.stringify({ sql, state: session.state }),
    signal,
  });
}

function csvOf({ columns, rows }: Result): Download {
  const writer = new CsvWriter(columns, SPREADSHEET_CSV);
  return { parts: [writer.header(), writer.lines(rows)], notice: writer.notice };
}

/** The API's own CSV may have its notice in a trailer, which a browser cannot read. */
async function fetchCsv(run: Run, signal: AbortSignal): Promise<Download> {
  const parts: BlobPart[] = [];
  let writer: CsvWriter | undefined;
  for await (const event of eventsOf(await runAgain(run, 'events', signal))) {
    if (event.kind === 'columns') {
      writer = new CsvWriter(event.columns, SPREADSHEET_CSV);
      parts.push(writer.header());
    } else if (event.kind === 'rows' && writer) parts.push(new Blob([writer.lines(event.rows)]));
  }
  return { parts, notice: writer?.notice };
}

/** All of the result, or a failure. Nothing is saved until the last byte has come. */
async function fetchWhole(run: Run, format: string, signal: AbortSignal): Promise<Download> {
  if (format === 'csv') return fetchCsv(run, signal);
  const response = await runAgain(run, format, signal);
  try {
    return { parts: [await response.blob()] };
  } catch (thrown) {
    if (signal.aborted) throw thrown;
    const { error } = await getJson<QueryDetail>(`queries/${queryIdOf(response)}`);
    throw error ? new Failure(error) : CUT_OFF;
  }
}

export function Downloads({ run, result }: { readonly run: Run; readonly result: Result }): VNode {
  const [isOpen, setOpen] = useState(false);
  const [fetching, setFetching] = useState<AbortController>();
  const [error, setError] = useState<ApiError>();
  const [notice, setNotice] = useState<string>();
  useEffect(() => {
    const close = (event: Event): void => {
      if (event.composedPath().some((target) => (target as Element).className === 'downloads')) return;
      setOpen(false);
      setError(undefined);
      setNotice(undefined);
    };
    addEventListener('click', close);
    return () => removeEventListener('click', close);
  }, []);

  const isAtHand = (format: string): boolean => format === 'csv' && !result.isCut;
  const download = (format: string): void => {
    const finish = (done: Download): void => {
      save(done.parts, format);
      setNotice(done.notice);
    };
    setOpen(false);
    if (isAtHand(format)) {
      finish(csvOf(result));
      return;
    }
    const controller = new AbortController();
    setFetching(controller);
    fetchWhole(run, format, controller.signal)
      .then(finish)
      .catch((thrown) => controller.signal.aborted || setError(failureOf(thrown)))
      .finally(() => setFetching(undefined));
  };
  const toggle = (): void => {
    fetching?.abort();
    setError(undefined);
    setNotice(undefined);
    setOpen(!isOpen && !fetching);
  };
  const offered = Object.entries(FORMATS).filter(([format]) => result.onlyReads || isAtHand(format));
  return (
    <div class="downloads">
      <button type="button" aria-expanded={isOpen} disabled={offered.length === 0} onClick={toggle}>
        <Icon name={fetching ? 'stop' : 'download'} /> {fetching ? 'Stop the download' : 'Download'}
      </button>
      {isOpen && (
        <div class="menu">
          {offered.map(([format, title]) => (
            <button key={format} type="button" class="quiet" onClick={() => download(format)}>
              {title} <span class="muted">{isAtHand(format) ? 'these rows' : 'runs it again, in full'}</span>
            </button>
          ))}
        </div>
      )}
      {notice && (
        <div class="menu">
          <pre class="problem mild" role="note">
            {notice}
          </pre>
        </div>
      )}
      {error && (
        <div class="menu">
          <Problem error={{ code: error.code, message: `Nothing was saved. ${error.message}` }} />
        </div>
      )}
    </div>
  );
}
