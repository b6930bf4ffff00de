// Patterns keep to the syntax that JavaScript, the kernel's RE2 and nfa.ts share, and mean the same in all: characters,
// classes, choices, counts, and groups that capture nothing.

const NOTHING = '[^\\s\\S]';

export const anyOf = (patterns: readonly string[]): string =>
  patterns.length > 0 ? `(?:${patterns.join('|')})` : NOTHING;

export const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);

/** Matches exactly this text, also inside a character class. */
export function literal(text: string): string {
  return text.replace(/[^\w\u0080-\uffff]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function anyCase(word: string): string {
  return word.replace(/[a-z]/gi, (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`);
}
