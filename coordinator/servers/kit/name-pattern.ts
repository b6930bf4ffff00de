/** JDBC's patterns are those of LIKE, in any letter case. Hive's tools write `*` for any text, and impyla `.*`. */
export class NamePattern {
  /** For ILIKE, with a backslash as the escape. */
  readonly like: string;
  /** The pattern's characters, in lower case. An escaped character keeps its backslash. */
  readonly #parts: readonly string[];

  constructor(pattern: string | undefined) {
    this.like = (pattern || '%').replace(/\\.|\\$|\.?\*/gs, (part) => (part[0] === '\\' ? part.padEnd(2, '\\') : '%'));
    this.#parts =
      this.like
        .toLowerCase()
        .replace(/\\.|%+/gs, (part) => (part[0] === '%' ? '%' : part))
        .match(/\\?./gsu) ?? [];
  }

  /** An underscore is seldom meant as a wildcard. */
  get asksForMany(): boolean {
    return this.#parts.includes('%');
  }

  matches(name: string): boolean {
    return this.#placesAfter(name).has(this.#parts.length);
  }

  mayMatchAfter(start: string): boolean {
    return this.#placesAfter(start).size > 0;
  }

  /** Where in the pattern the text may end. A regular expression could take ages over many wildcards. */
  #placesAfter(text: string): Set<number> {
    const parts = this.#parts;
    const from = (place: number): number[] => (parts[place] === '%' ? [place, place + 1] : [place]);
    let places = new Set(from(0));
    for (const character of text.toLowerCase()) {
      const next = [...places].flatMap((place) => {
        if (parts[place] === '%') return from(place);
        return ['_', character, `\\${character}`].includes(parts[place] ?? '') ? from(place + 1) : [];
      });
      places = new Set(next);
    }
    return places;
  }
}
