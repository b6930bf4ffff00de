import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ApiError, QueryDetail } from '../../shared/api.ts';
import { csvHeader, csvLines } from '../../shared/csv.ts';
import { CUT_OFF, Failure, failureOf, getJson, queryIdOf, request } from '../client.ts';
import type { Result, Run } from '../run-script.ts';
import { Icon, Problem } from '../widgets.tsx';

const FORMATS = { csv: 'CSV', xlsx: 'Excel', json: 'JSON', parquet: 'Parquet', arrow: 'Arrow' };
/** Without it, Excel takes the file for another encoding. */
const BYTE_ORDER_MARK = '\ufeff';
const SAVE_TIME_MS = 60_000;

function save(parts: BlobPart[], format: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(format === 'csv' ? [BYTE_ORDER_MARK, ...parts] : parts));
  link.download = `result.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), SAVE_TIME_MS);
}

/** All of the result, or a failure. Nothing is saved until the last byte has come. */
async function fetchWhole({ sql, session }: Run, format: string, signal: AbortSignal): Promise<Blob> {
  const body = JSON.stringify({ sql, state: session.state });
  const response = await request(`query?format=${format}`, { method: 'POST', body, signal });
  try {
    return await response.blob();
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
  useEffect(() => {
    const close = (event: Event): void => {
      if (event.composedPath().some((target) => (target as Element).className === 'downloads')) return;
      setOpen(false);
      setError(undefined);
    };
    addEventListener('click', close);
    return () => removeEventListener('click', close);
  }, []);

  const isAtHand = (format: string): boolean => format === 'csv' && !result.isCut;
  const download = (format: string): void => {
    const { columns, rows } = result;
    setOpen(false);
    if (isAtHand(format)) {
      save([csvHeader(columns), csvLines(columns, rows)], format);
      return;
    }
    const controller = new AbortController();
    setFetching(controller);
    fetchWhole(run, format, controller.signal)
      .then((blob) => save([blob], format))
      .catch((thrown) => controller.signal.aborted || setError(failureOf(thrown)))
      .finally(() => setFetching(undefined));
  };
  const toggle = (): void => {
    fetching?.abort();
    setError(undefined);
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
      {error && (
        <div class="menu">
          <Problem error={{ code: error.code, message: `Nothing was saved. ${error.message}` }} />
        </div>
      )}
    </div>
  );
}
