import { SpringbokError } from '../../../base/index.ts';

const MAX_ALTERNATIVES = 10_000;
const TOKEN = /\[[!^]?\]?[^\]]*\]|./gsu;

export function hasWildcards(text: string): boolean {
  return /[*?[{]/.test(text);
}

/** Each choice among `{a,b}`, which may nest and hold slashes. Braces without a comma are plain text. */
export function expandBraces(pattern: string): string[] {
  const expanded = new Set<string>();
  const pending = [pattern];
  const seen = new Set(pending);
  for (const text of pending) {
    const group = /\{([^{},]*,[^{}]*)\}/.exec(text);
    if (!group) expanded.add(text);
    for (const choice of group?.[1]?.split(',') ?? []) {
      const next = text.replace(group?.[0] ?? '', () => choice);
      if (!seen.has(next)) pending.push(next);
      seen.add(next);
    }
    if (pending.length > 2 * MAX_ALTERNATIVES) {
      throw new SpringbokError('LIMIT_EXCEEDED', `A pattern's braces may spell at most ${MAX_ALTERNATIVES} paths`);
    }
  }
  return [...expanded];
}

/** Tests one name against `*`, `?` and `[..]`. A regular expression would take exponential time on many stars. */
export function nameMatcher(pattern: string): (name: string) => boolean {
  const tokens = (pattern.match(TOKEN) ?? []).map((token) => (token === '*' ? undefined : characterTest(token)));
  return (name) => {
    const characters = [...name];
    let token = 0;
    let retry: { token: number; at: number } | undefined;
    for (let at = 0; at < characters.length; ) {
      if (token < tokens.length && !tokens[token]) retry = { token: ++token, at };
      else if (tokens[token]?.(characters[at] as string)) [token, at] = [token + 1, at + 1];
      else if (retry) [token, at] = [retry.token, ++retry.at];
      else return false;
    }
    return tokens.slice(token).every((test) => !test);
  };
}

function characterTest(token: string): (character: string) => boolean {
  if (token === '?') return () => true;
  const [, negated, members] = /^\[([!^]?)(.*)\]$/su.exec(token) ?? [];
  if (members === undefined) return (character) => character === token;
  const spans = [...members.matchAll(/(.)(?:-(.))?/gsu)];
  return (character) => spans.some(([, low = '', high = low]) => low <= character && character <= high) === !negated;
}
