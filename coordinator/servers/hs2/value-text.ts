import type { ClientType } from './column-types.ts';

/** impyla would pass over the "(BC)", and read the year as AD. ISO 8601 counts 1 BC as year 0. */
function isoDate(text: string): string {
  return text.replace(/^(\d+)(\S+) \(BC\)/, (_, year: string, rest: string) => {
    return `${Number(year) > 1 ? '-' : ''}${String(Number(year) - 1).padStart(4, '0')}${rest}`;
  });
}

/** With no fraction or all nine digits, as Impala has it. A zoned one is left as the session's local time. */
function timestamp(kernelText: string): string {
  const text = isoDate(kernelText);
  const [, seconds, fraction] = /^(\S+ [\d:]+)(\.\d+)?/.exec(text) ?? [];
  return (seconds ?? text) + (fraction?.padEnd(10, '0') ?? '');
}

interface Spelling {
  /** Lets most values be copied without becoming strings. */
  mayDiffer(bytes: Buffer, start: number, end: number): boolean;
  /** From the kernel's text to the one that clients parse. Both are ASCII. */
  mend(text: string): string;
}

const [POINT, MINUS] = Buffer.from('.-');

export const SPELLINGS: Partial<Record<ClientType['name'], Spelling>> = {
  DATE: { mayDiffer: (_, start, end) => end - start > 'yyyy-mm-dd'.length, mend: isoDate },
  TIMESTAMP: { mayDiffer: (_, start, end) => end - start > 'yyyy-mm-dd hh:mm:ss'.length, mend: timestamp },
  // The kernel prints .5 for a type that has no digit before the point.
  DECIMAL: {
    mayDiffer: (bytes, start) => bytes[bytes[start] === MINUS ? start + 1 : start] === POINT,
    mend: (text) => text.replace('.', '0.'),
  },
};
