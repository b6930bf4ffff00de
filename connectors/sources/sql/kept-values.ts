const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

export const withoutJsonStrings = (json: string): string => json.replace(JSON_STRING, '');

function countKeys(json: string): number {
  let keys = 0;
  JSON.parse(json, function (this: unknown, _key, value: unknown) {
    if (!Array.isArray(this)) keys++;
    return value;
  });
  // The reviver is also called for the whole value.
  return keys - 1;
}

export function repeatedKeyProblem(json: string): string | undefined {
  const colons = withoutJsonStrings(json).split(':').length - 1;
  try {
    return colons > 1 && countKeys(json) < colons ? 'the column keeps only the last of two equal keys' : undefined;
  } catch {
    // The kernel also takes NaN and trailing commas, which the server refuses by itself.
    return undefined;
  }
}

export const paddingProblem = (text: string): string | undefined =>
  text.endsWith(' ') ? 'the column drops trailing spaces' : undefined;
