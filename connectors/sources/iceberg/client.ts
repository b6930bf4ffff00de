import * as v from 'valibot';
import { type ErrorCode, SpringbokError, stringifyExactJson, throwIfCancelled } from '../../../base/index.ts';
import { codeForStatus, reasonOf } from '../../storage/failures.ts';
import { displayLocation } from '../../storage/locations.ts';
import { backOff, idleTimeoutMs, TimeoutError, UPLOAD_TIMEOUT_FACTOR, waitFor } from '../../storage/timeouts.ts';
import type { CatalogUrl, Login } from './url.ts';

const READ_ATTEMPTS = 3;
/** A token is renewed when this share of its life has passed. */
const TOKEN_LIFE_USED = 0.9;

const json = <Schema extends v.GenericSchema>(schema: Schema) => v.pipe(v.string(), v.parseJson(), schema);
const Texts = v.nullish(v.record(v.string(), v.unknown()), {});
const Configuration = json(v.object({ defaults: Texts, overrides: Texts }));
const Token = json(
  v.object({ access_token: v.pipe(v.string(), v.regex(/^[!-~]+$/)), expires_in: v.nullish(v.unknown()) }),
);
const Failure = json(
  v.object({
    error: v.union([v.string(), v.object({ message: v.string() })]),
    error_description: v.nullish(v.string()),
  }),
);

export interface Reply {
  readonly status: number;
  readonly text: string;
}

export interface Call {
  readonly method?: 'POST' | 'DELETE';
  /** Below the catalog's prefix, and percent-encoded. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
}

/** The request may have reached the catalog, and no answer came. */
export class NoAnswer extends SpringbokError {}

/** Calls one Iceberg REST catalog. */
export class RestClient {
  readonly #source: string;
  readonly #url: CatalogUrl;
  #settings: { readonly prefix: string; readonly separator: string } | undefined;
  #token: { readonly text: string; readonly renewAt: number } | undefined;

  constructor(source: string, url: CatalogUrl) {
    this.#source = source;
    this.#url = url;
  }

  /** What stands between the levels of a namespace. */
  async separator(signal: AbortSignal): Promise<string> {
    return (await this.#configured(signal)).separator;
  }

  /** Gives any answer, whatever its status. Only a call that reads is repeated. */
  async call(call: Call, signal: AbortSignal): Promise<Reply> {
    const { prefix } = await this.#configured(signal);
    return this.#authorized({ ...call, path: prefix + call.path }, signal);
  }

  /** The answer to a call that must succeed, which has the form of `schema`. */
  async read<Schema extends v.GenericSchema>(
    call: Call,
    schema: Schema,
    signal: AbortSignal,
  ): Promise<v.InferOutput<Schema>> {
    return this.#checked(await this.call(call, signal), json(schema)) as v.InferOutput<Schema>;
  }

  /** In the catalog's own words, without any secret that it repeats. */
  failureOf({ status, text }: Reply, subject = 'failed', code: ErrorCode = codeForStatus(status)): SpringbokError {
    const { error, error_description: description } = v.parse(v.fallback(Failure, { error: '' }), text);
    const secrets = [this.#url.token, this.#url.login?.form.client_secret, this.#token?.text].flatMap((secret) =>
      secret ? [secret, encodeURIComponent(secret)] : [],
    );
    const said = [typeof error === 'string' ? error : error.message, description].filter(Boolean).join(': ');
    const [reason] = secrets
      .reduce((hidden, secret) => hidden.replaceAll(secret, '***'), said)
      .slice(0, 500)
      .split('\n', 1);
    const hasLogin = this.#url.token ?? this.#url.login;
    const advice = status === 401 && !hasLogin ? '. End its URL with ?token=TOKEN or ?credential=ID:SECRET' : '';
    return new SpringbokError(
      code,
      `Source '${this.#source}' ${subject} with status ${status}${reason ? `: ${reason}` : ''}${advice}`,
    );
  }

  #checked<Schema extends v.GenericSchema<string, unknown>>(reply: Reply, schema: Schema): v.InferOutput<Schema> {
    if (reply.status !== 200) throw this.failureOf(reply);
    const read = v.safeParse(schema, reply.text);
    if (read.success) return read.output;
    throw new SpringbokError('BAD_DATA', `Source '${this.#source}' does not answer as an Iceberg REST catalog does`);
  }

  async #configured(signal: AbortSignal): Promise<{ prefix: string; separator: string }> {
    if (this.#settings) return this.#settings;
    const reply = await this.#authorized({ path: 'config', query: { warehouse: this.#url.warehouse } }, signal);
    // A missing catalog is no missing table.
    if (reply.status === 404)
      throw this.failureOf(reply, 'found no Iceberg REST catalog or no such warehouse,', 'INVALID_QUERY');
    const { defaults, overrides } = this.#checked(reply, Configuration);
    const { prefix, 'namespace-separator': separator = '%1F' } = { ...defaults, ...overrides };
    this.#settings = { prefix: prefix ? `${prefix}/` : '', separator: decodeURIComponent(String(separator)) };
    return this.#settings;
  }

  async #authorized({ method, path, query = {}, body }: Call, signal: AbortSignal): Promise<Reply> {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
    );
    const url = `${this.#url.base}/v1/${path}${pairs.length > 0 ? `?${pairs.join('&')}` : ''}`;
    for (let attempt = 1; ; attempt++) {
      const token = await this.#currentToken(signal);
      const headers = {
        accept: 'application/json',
        'content-type': 'application/json',
        ...(token && { authorization: `Bearer ${token}` }),
      };
      const mayRepeat = method === undefined && attempt < READ_ATTEMPTS;
      const request = { method, headers, body: body === undefined ? undefined : stringifyExactJson(body) };
      const reply = await this.#send(url, request, signal).catch((error: unknown) => {
        if (!mayRepeat || !(error instanceof NoAnswer) || error.cause instanceof TimeoutError) throw error;
      });
      const hasExpired = (reply?.status === 401 || reply?.status === 419) && this.#url.login && attempt === 1;
      if (hasExpired) this.#token = undefined;
      else if (reply && !(mayRepeat && codeForStatus(reply.status) === 'UNAVAILABLE')) return reply;
      else await backOff(attempt, signal);
    }
  }

  async #currentToken(signal: AbortSignal): Promise<string | undefined> {
    const { login, token } = this.#url;
    if (!login) return token;
    if (!this.#token || performance.now() > this.#token.renewAt) this.#token = await this.#logIn(login, signal);
    return this.#token.text;
  }

  async #logIn({ tokenUrl, form }: Login, signal: AbortSignal): Promise<{ text: string; renewAt: number }> {
    const reply = await this.#send(tokenUrl, { method: 'POST', body: new URLSearchParams(form) }, signal).catch(
      (error: unknown) => {
        // The call that needed the token has not been made.
        throw error instanceof NoAnswer ? new SpringbokError(error.code, error.message) : error;
      },
    );
    if (reply.status !== 200)
      throw this.failureOf(reply, 'refused the login', reply.status < 500 ? 'ACCESS_DENIED' : 'UNAVAILABLE');
    const { access_token: text, expires_in: seconds } = this.#checked(reply, Token);
    return { text, renewAt: performance.now() + 1000 * TOKEN_LIFE_USED * (Number(seconds) || Infinity) };
  }

  /** A redirect is not followed, as it would take a secret to a host that nobody has named. */
  async #send(url: string, request: RequestInit, signal: AbortSignal): Promise<Reply> {
    const exchange = async (attempt: AbortSignal): Promise<Reply> => {
      const response = await fetch(url, { ...request, redirect: 'manual', signal: attempt });
      return { status: response.status, text: await response.text() };
    };
    try {
      return await waitFor(signal, exchange, idleTimeoutMs() * (request.method ? UPLOAD_TIMEOUT_FACTOR : 1));
    } catch (error) {
      throwIfCancelled(signal);
      const cause = (error as Error).cause ?? error;
      throw new NoAnswer(
        'UNAVAILABLE',
        `Source '${this.#source}' cannot reach ${displayLocation(new URL(url).origin)}: ${reasonOf(cause)}`,
        { cause },
      );
    }
  }
}
