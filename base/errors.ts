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

/** An error whose message is written for the user and shown as it is, so it must hold no secret. */
export class SpringbokError extends Error {
  override readonly name = 'SpringbokError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** A kernel message in its parts. The message is `problem` followed by `excerpt`. */
export interface KernelFailure {
  /** The kernel's prefix without the word "Error", such as `Parser`, `Binder` or `Out of Memory`. It may be empty. */
  readonly kind: string;
  /** The message up to its excerpt, prefix included. */
  readonly problem: string;
  /** The `LINE n:` that quotes the SQL and its caret, with the line breaks before them. It may be empty. */
  readonly excerpt: string;
}

/** A failure that the kernel reported, in this process or on a daemon. */
export class KernelError extends SpringbokError implements KernelFailure {
  readonly kind: string;
  readonly problem: string;
  readonly excerpt: string;

  constructor(code: ErrorCode, { kind, problem, excerpt }: KernelFailure, options?: ErrorOptions) {
    super(code, problem + excerpt, options);
    this.kind = kind;
    this.problem = problem;
    this.excerpt = excerpt;
  }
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
