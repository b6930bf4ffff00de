import { quoteText } from '../../base/index.ts';

/** A local path as a SQL literal for the kernel's readers, which would otherwise treat it as a glob. */
export function kernelPath(path: string): string {
  return quoteText(path.replace(/[*?[]/g, '[$&]'));
}
