// Cells that SheetJS would misread are rewritten before it sees them, as text that starts with one of these marks.
// XML forbids these characters, so they start no real text.

/** Followed by an error's name, or by nothing for a formula without a saved result. */
export const UNKNOWN_MARK = '\u0001';
/** Followed by an integer that a double might round. */
export const DIGITS_MARK = '\u0002';
/** Followed by an ISO 8601 date, time or duration. */
export const ISO_MARK = '\u0003';

export const LONG_INTEGER = /^-?\d{16,}$/;

/** Spells characters beyond U+FFFF, such as emoji, as UTF-8 in Latin-1 text: SheetJS cuts references to 16 bits. */
export function expandWideReferences(xml: string): string {
  return xml.replace(/&#(x[\da-f]{5,6}|\d{5,7});/gi, (reference, number: string) => {
    const code = Number(`0${number}`);
    return code > 0xffff ? Buffer.from(String.fromCodePoint(code)).toString('latin1') : reference;
  });
}

export function attributesOf(tag: string): Record<string, string | undefined> {
  const matches = tag.matchAll(/\s([\w:-]+)=(?:"([^"]*)"|'([^']*)')/g);
  return Object.fromEntries([...matches].map(([, name, double, single]) => [name, double ?? single]));
}

/** The attributes of each element of this name that has any. */
export function elementsOf(xml: string, name: string): Array<Record<string, string | undefined>> {
  return [...xml.matchAll(new RegExp(`<(?:\\w+:)?${name}(\\s[^<>]*)>`, 'g'))].map(([, tag = '']) => attributesOf(tag));
}
