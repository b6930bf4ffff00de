import type { ApiError, LoginView, QueryEvent } from '../../api.ts';
import { claimTab, recall, remember } from './tab-storage.ts';

export class Failure extends Error implements ApiError {
  readonly code: string;

  constructor({ code, message }: ApiError) {
    super(message);
    this.code = code;
  }
}

export const CUT_OFF = new Failure({ code: 'UNAVAILABLE', message: 'The connection to the server was lost' });

export function failureOf(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const isCancel = error instanceof DOMException && error.name === 'AbortError';
  return isCancel ? new Failure({ code: 'CANCELLED', message: 'The query was cancelled' }) : CUT_OFF;
}

/** Fires `refused` when the server no longer takes this tab's login. */
export const loginEvents = new EventTarget();

let authorization = recall<string>('ticket') ?? '';

/** Resolves once the server has accepted the request. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization, 'content-type': 'application/json', ...init.headers };
  const response = await fetch(`api/${path}`, { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401 && path !== 'login') loginEvents.dispatchEvent(new Event('refused'));
  throw new Failure(await response.json());
}

export async function getJson<T>(path: string): Promise<T> {
  return (await request(path)).json();
}

/** The default credentials are the tab's own. */
export async function logIn(credentials = authorization): Promise<LoginView> {
  const response = await request('login', { method: 'POST', headers: { authorization: credentials } });
  const login: LoginView = await response.json();
  authorization = `Bearer ${login.ticket}`;
  claimTab(login.user);
  remember('ticket', authorization);
  return login;
}

export function logOut(): void {
  sessionStorage.clear();
  // With `keepalive` the request outlives the reload, so a slow server cannot keep the page on the screen.
  request('logout', { method: 'POST', keepalive: true }).catch(() => undefined);
  location.reload();
}

export async function cancelQuery(id: string): Promise<void> {
  await request(`queries/${id}/cancel`, { method: 'POST' });
}

export const queryIdOf = (response: Response): string => response.headers.get('springbok-query-id') ?? '';

/** Ends only after an `end` or a `cut`. Any other ending is thrown. */
export async function* eventsOf(response: Response): AsyncGenerator<Exclude<QueryEvent, { kind: 'error' }>> {
  const reader = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  let pending = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split('\n');
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? '';
    for (const line of lines) {
      const event: QueryEvent = JSON.parse(line);
      if (event.kind === 'error') throw new Failure(event);
      yield event;
      if (event.kind === 'end' || event.kind === 'cut') return;
    }
  }
  throw CUT_OFF;
}
