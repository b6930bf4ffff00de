import { type Dialect, tokenize } from '../coordinator/index.ts';
import type { Pairs } from './options.ts';

const REFERENCE = /(\\?)(\$\{\s*var\s*:\s*([^{}]*?)\s*\})/gi;

function keyOf(name: string): string {
  if (!/^[a-z_]\w*$/i.test(name)) throw new Error(`A variable's name is letters, digits and _, and '${name}' is not`);
  return name.toLowerCase();
}

/** Text to be put into statements, as impala-shell does it: anywhere, and as it is. Names ignore case. */
export class Variables {
  readonly #values = new Map<string, string>();

  /** A value may name the variables before it. */
  constructor(given: Pairs) {
    for (const [name, value] of Object.entries(given)) this.set(name, this.#replaced(value));
  }

  get entries(): Array<[name: string, value: string]> {
    return [...this.#values];
  }

  set(name: string, value: string | undefined): void {
    if (value === undefined) this.#values.delete(keyOf(name));
    else this.#values.set(keyOf(name), value);
  }

  /** Comments stay as they are, and so does a reference after a backslash. */
  substitute(sql: string, dialect: Dialect): string {
    if (!sql.includes('${')) return sql;
    const tokens = tokenize(sql, dialect);
    let next = 0;
    return this.#replaced(sql, (position) => {
      while ((tokens[next]?.end ?? Infinity) <= position) next++;
      return (tokens[next]?.start ?? Infinity) <= position;
    });
  }

  #replaced(text: string, isCode: (position: number) => boolean = () => true): string {
    return text.replace(REFERENCE, (whole, backslash: string, reference: string, name: string, position: number) => {
      if (!isCode(position)) return whole;
      const value = backslash ? reference : this.#values.get(name.toLowerCase());
      if (value !== undefined) return value;
      throw new Error(`There is no variable '${name}'. Give --var ${name}=VALUE, or SET VAR:${name}=VALUE`);
    });
  }
}
