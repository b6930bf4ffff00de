import { quoteText } from '../../base/index.ts';

/** A local path as a SQL literal for the kernel's readers, which would otherwise treat it as a glob. */
export function kernelPath(path: string): string {
  return quoteText(path.replace(/[*?[]/g, '[$&]'));
}

/** Balanced, since the kernel limits a query's depth. */
export function unionAll(selects: readonly string[]): string {
  if (selects.length === 1) return selects[0] as string;
  const half = selects.length >>> 1;
  return `(${unionAll(selects.slice(0, half))}) UNION ALL (${unionAll(selects.slice(half))})`;
}
