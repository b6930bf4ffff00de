// `toLocaleString` would load its locale data, which slows every start of the command.

export const countText = (value: number): string => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');

/** Such as `1 row` or `2,500 rows`. */
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${countText(count)} ${count === 1 ? one : many}`;

function scaled(value: number, units: readonly string[]): string {
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return `${(value / 1000 ** power).toFixed(power === 0 ? 0 : 1)}${units[power]}`;
}

export const shortCountText = (value: number): string => scaled(value, ['', 'k', 'M', 'G', 'T']);

export const sizeText = (bytes: number): string => scaled(bytes, [' B', ' kB', ' MB', ' GB', ' TB']);
