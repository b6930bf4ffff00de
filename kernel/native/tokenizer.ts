import { destructor, kernelFunction, type Pointer, toText } from './library.ts';

const tokenizeSql = kernelFunction('tokenize_sql', 'pointer', 'text', 'slot');
const nextToken = kernelFunction('token_iterator_next', 'pointer', 'outInt', 'outCount', 'outCount');
const endsUnterminated = kernelFunction('token_iterator_ends_unterminated', 'pointer', 'outBool');
const destroyIterator = destructor('token_iterator');

/** In the order of the C enum. The value after the last is the end of the input. */
const KINDS = ['invalid', 'keyword', 'identifier', 'string', 'number', 'operator', 'comment', 'terminator'] as const;

export interface Token {
  readonly kind: (typeof KINDS)[number];
  readonly text: string;
  /** Positions in the JavaScript string. */
  readonly start: number;
  readonly end: number;
  /** The position in UTF-8, which is how the kernel's trees locate their nodes. */
  readonly byteStart: number;
}

export interface Tokens {
  readonly tokens: readonly Token[];
  /** The text ends inside a string, a quoted name or a comment. */
  readonly unterminated: boolean;
}

export function tokenize(connection: Pointer, sql: string): Tokens {
  const text = toText(sql);
  const bytes = text.ptr as Buffer;
  const iterator = tokenizeSql.create(connection, text);
  try {
    const tokens: Token[] = [];
    const [type, byteStart, byteLength] = [[0], [0], [0]] as [[number], [number], [number]];
    let [byteEnd, end] = [0, 0];
    for (;;) {
      nextToken(iterator, type, byteStart, byteLength);
      const kind = KINDS[type[0]];
      if (kind === undefined) break;
      const start = end + bytes.toString('utf8', byteEnd, byteStart[0]).length;
      byteEnd = byteStart[0] + byteLength[0];
      const lexeme = bytes.toString('utf8', byteStart[0], byteEnd);
      end = start + lexeme.length;
      tokens.push({ kind, text: lexeme, start, end, byteStart: byteStart[0] });
    }
    const unterminated: [boolean] = [false];
    endsUnterminated(iterator, unterminated);
    return { tokens, unterminated: unterminated[0] };
  } finally {
    destroyIterator(iterator);
  }
}
