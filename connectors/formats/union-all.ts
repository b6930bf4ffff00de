/** Balanced, since the kernel limits a query's depth. */
export function unionAll(selects: readonly string[]): string {
  if (selects.length === 1) return selects[0] as string;
  const half = selects.length >>> 1;
  return `(${unionAll(selects.slice(0, half))}) UNION ALL (${unionAll(selects.slice(half))})`;
}
