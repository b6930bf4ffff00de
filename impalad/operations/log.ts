export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export const LOG_FORMATS = ['text', 'json'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFormat = (typeof LOG_FORMATS)[number];

export interface LogEntry {
  /** A fixed name, for programs. */
  readonly event: string;
  /** By default, `info`. */
  readonly level?: LogLevel;
  readonly [field: string]: string | number | undefined;
}

/** The message is for people. Neither it nor a field may hold a secret. */
export type Log = (message: string, entry: LogEntry) => void;

export interface LogOptions {
  readonly format?: LogFormat | undefined;
  /** Entries below it are left out. By default, `info`. */
  readonly level?: LogLevel | undefined;
  write(line: string): void;
}

export const NO_LOG: Log = () => undefined;

/** No value can start a line of its own, or drive a terminal. JSON reads these escapes too. */
function onOneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function pairOf([name, value]: [string, string | number | undefined]): string[] {
  if (value === undefined) return [];
  return [`${name}=${/^[\w.:-]+$/.test(String(value)) ? value : JSON.stringify(value)}`];
}

/** Writes each entry as one line. */
export function createLog({ format = 'text', level: lowest = 'info', write }: LogOptions): Log {
  return (message, { event, level = 'info', ...fields }) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(lowest)) return;
    const time = new Date().toISOString();
    const line =
      format === 'json'
        ? JSON.stringify({ time, level, event, message, ...fields })
        : [time, level.toUpperCase(), message, ...Object.entries(fields).flatMap(pairOf)].join(' ');
    write(`${onOneLine(line)}\n`);
  };
}
