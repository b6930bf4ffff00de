export type ErrorCode =
  /** The statement is at fault: its syntax, a name in it, an option or a cast. */
  | 'INVALID_QUERY'
  /** A file, table or source does not exist. */
  | 'NOT_FOUND'
  /** Stored data is damaged or ambiguous. */
  | 'BAD_DATA'
  | 'UNSUPPORTED'
  | 'ACCESS_DENIED'
  /** A source, daemon or coordinator did not answer. Another try may succeed. */
  | 'UNAVAILABLE'
  | 'LIMIT_EXCEEDED'
  | 'CANCELLED'
  | 'INTERNAL';

interface ErrorDetails extends ErrorOptions {
  readonly excerpt?: string;
}

/** An error whose message is written for the user and shown as it is, so it must hold no secret. */
export class SpringbokError extends Error {
  override readonly name = 'SpringbokError';
  readonly code: ErrorCode;
  /** The message up to its excerpt. */
  readonly problem: string;
  /** The rest of the message: the `LINE n:` that quotes a statement, with the line breaks before it. It may be empty. */
  readonly excerpt: string;

  constructor(code: ErrorCode, problem: string, { excerpt = '', ...options }: ErrorDetails = {}) {
    super(problem + excerpt, options);
    this.code = code;
    this.problem = problem;
    this.excerpt = excerpt;
  }
}

export type KernelFailure = Pick<KernelError, 'kind' | 'problem' | 'excerpt'>;

/** A failure that the kernel reported, in this process or on a daemon. */
export class KernelError extends SpringbokError {
  /** The message's prefix without the word "Error", such as `Parser`, `Binder` or `Out of Memory`. It may be empty. */
  readonly kind: string;

  constructor(code: ErrorCode, { kind, problem, excerpt }: KernelFailure, options?: ErrorOptions) {
    super(code, problem, { ...options, excerpt });
    this.kind = kind;
  }
}

export function invalid(message: string): never {
  throw new SpringbokError('INVALID_QUERY', message);
}

export function denied(message: string): never {
  throw new SpringbokError('ACCESS_DENIED', message);
}

/** Undefined if the SQL is at fault. */
export function unlessInvalid<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch(fallBackTo(undefined, 'INVALID_QUERY'));
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof SpringbokError && codes.includes(error.code);
}

/** For `catch`: gives `value` after a failure with one of these codes, and throws any other failure again. */
export function fallBackTo<T>(value: T, ...codes: ErrorCode[]): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, ...codes)) return value;
    throw error;
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toSpringbokError(error: unknown): SpringbokError {
  if (error instanceof SpringbokError) return error;
  if (error instanceof Error && error.name === 'AbortError') return cancelled();
  return new SpringbokError('INTERNAL', messageOf(error), { cause: error });
}

export function cancelled(): SpringbokError {
  return new SpringbokError('CANCELLED', 'The query was cancelled');
}

/** Throws the failure that aborted the signal, so that a first cause is not hidden by the cancellations it set off. */
export function throwIfCancelled(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw signal.reason instanceof SpringbokError ? signal.reason : cancelled();
}
