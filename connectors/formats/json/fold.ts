import { excerpt } from '../text/errors.ts';
import { JsonFault, JsonObject, type JsonParser, type JsonValue } from './parser.ts';

/** Works through a value in parts, so that a large one is never whole in memory and never holds up the event loop. */
export interface Folder<Place, Result> {
  readonly root: Place;
  /** The place of an object's member, or with no key, of a list's item. */
  enter(place: Place, key: string | undefined): Place;
  small(value: JsonValue, place: Place): Result;
  /** Ends a large object, or with no keys, a large list. */
  large(keys: readonly string[] | undefined, parts: readonly Result[], place: Place): Result;
}

const PART_LENGTH = 1 << 18;

function refuseRepeats(keys: readonly string[], at: number): void {
  const seen = keys.length > 24 ? new Set<string>() : undefined;
  const repeat = keys.find((key, index) => (seen ? seen.size === seen.add(key).size : keys.indexOf(key) < index));
  if (repeat !== undefined) throw new JsonFault(`the key ${excerpt(repeat)} comes twice in one object`, at);
}

function refuseRepeatsWithin(value: JsonValue, at: number): void {
  if (value instanceof JsonObject) refuseRepeats(value.keys, at);
  else if (!Array.isArray(value)) return;
  for (const item of value instanceof JsonObject ? value.values : value) {
    if (typeof item === 'object') refuseRepeatsWithin(item, at);
  }
}

/** The next value, unless it is large. */
export function smallValue(parser: JsonParser, depth = 0): JsonValue | undefined {
  const start = parser.at;
  const value = parser.valueWithin(PART_LENGTH, depth);
  if (value !== undefined) refuseRepeatsWithin(value, start);
  return value;
}

export async function foldLarge<Place, Result>(
  parser: JsonParser,
  folder: Folder<Place, Result>,
  pause: () => Promise<void>,
  place: Place,
  depth: number,
): Promise<Result> {
  const start = parser.at;
  const close = parser.open(depth);
  const keys: string[] | undefined = parser.text[parser.at - 1] === '{' ? [] : undefined;
  const parts: Result[] = [];
  let pausedAt = Number.NEGATIVE_INFINITY;
  while (parser.hasItem(close)) {
    if (parser.at - pausedAt > PART_LENGTH) {
      pausedAt = parser.at;
      await pause();
    }
    keys?.push(parser.key());
    const inner = folder.enter(place, keys?.at(-1));
    const value = smallValue(parser, depth);
    parts.push(
      value === undefined ? await foldLarge(parser, folder, pause, inner, depth + 1) : folder.small(value, inner),
    );
    parser.endItem(close);
  }
  if (keys) refuseRepeats(keys, start);
  return folder.large(keys, parts, place);
}
