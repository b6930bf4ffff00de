import { checkCellCount, checkUnpackedSize } from '../limits.ts';
import { attributesOf, DIGITS_MARK, expandWideReferences, ISO_MARK, LONG_INTEGER, UNKNOWN_MARK } from './marks.ts';

const ROW_OR_CELL =
  /<table:table-row(\s[^<>]*?)?(\/?)>|<table:table-cell(\s[^<>]*?)?(?:\/>|>([^<]*(?:<(?!\/?table:table-cell)[^<]*)*)<\/table:table-cell>)/g;
const EXTENT = /\stable:number-(?:columns|rows)-(?:repeated|spanned)=(["'])\d+\1/g;

/**
 * The text to put in place of a cell, if SheetJS would misread it. It misses errors and formulas without a result,
 * rounds long integers, and drops a duration's sign and fractions of a second.
 */
function replacementText(cell: Record<string, string | undefined>, content: string): string | undefined {
  const type = cell['office:value-type'];
  const shown = /<text:p>([^<]*)/.exec(content)?.[1];
  if (cell['calcext:value-type'] === 'error' || type === 'error') return UNKNOWN_MARK + (shown ?? '#ERROR');
  if (cell['table:formula'] && !type && !content.includes('<text:p')) return UNKNOWN_MARK;
  if (cell['table:formula'] && /^(#[A-Z/0]+[!?]|#N\/A|Err:\d+)$/.test(shown ?? '')) return UNKNOWN_MARK + shown;
  if (type === 'date' || type === 'time') return ISO_MARK + cell[`office:${type}-value`];
  const value = cell['office:value'] ?? '';
  return LONG_INTEGER.test(value) ? DIGITS_MARK + value : undefined;
}

function repairCells(xml: string, location: string): string {
  let [rowRepeats, cells, bytes] = [1, 0, 0];
  return xml.replace(ROW_OR_CELL, (element: string, rowTag = '', closed, cellTag = '', content = '') => {
    if (element.startsWith('<table:table-row')) {
      rowRepeats = Number(attributesOf(rowTag)['table:number-rows-repeated']) || 1;
      return closed ? `<table:table-row${rowTag}></table:table-row>` : element;
    }
    const cell = attributesOf(cellTag);
    if (!cell['office:value-type'] && !cell['table:formula'] && !content) return element;
    // A few bytes can repeat a cell over the whole sheet.
    const copies = rowRepeats * Math.max(Number(cell['table:number-columns-repeated']) || 1, 1);
    cells += Math.abs(copies);
    bytes += Math.abs(copies) * element.length;
    checkCellCount(location, cells);
    checkUnpackedSize(location, bytes);
    const text = replacementText(cell, content);
    if (text !== undefined) {
      const extent = cellTag.match(EXTENT)?.join('') ?? '';
      return `<table:table-cell${extent} office:value-type="string"><text:p>${text}</text:p></table:table-cell>`;
    }
    // LibreOffice keeps the booleans of a converted workbook as numbers that it shows as words.
    const truth = cell['office:value-type'] === 'float' && /^\s*<text:p>(TRUE|FALSE)</.exec(content)?.[1];
    if (truth) return element.replace('"float"', `"boolean" office:boolean-value="${truth.toLowerCase()}"`);
    // SheetJS skips a value that has no paragraph to show it.
    return content.includes('<text:p')
      ? element
      : `<table:table-cell${cellTag}>${content}<text:p></text:p></table:table-cell>`;
  });
}

function hiddenSheets(xml: string): boolean[] {
  const styles = xml.matchAll(/<style:style(\s[^<>]*)>\s*<style:table-properties[^<>]*\stable:display="false"/g);
  const hidden = new Set([...styles].map(([, tag = '']) => attributesOf(tag)['style:name']));
  const sheets = xml.matchAll(/<table:table(\s[^<>]*)(?<!\/)>/g);
  return [...sheets].map(([, tag = '']) => hidden.has(attributesOf(tag)['table:style-name']));
}

/** Rewrites the cells that SheetJS would misread, and tells for each sheet whether it is hidden. */
export function repairOds(parts: Map<string, Buffer>, location: string): boolean[] {
  if (parts.get('META-INF/manifest.xml')?.includes('encryption-data')) throw new Error('encrypted');
  const xml = expandWideReferences(parts.get('content.xml')?.toString('latin1') ?? '');
  if (!xml.includes('</office:spreadsheet>')) throw new Error('it holds no whole spreadsheet');
  parts.set('content.xml', Buffer.from(repairCells(xml, location), 'latin1'));
  // The standard makes this part optional, and SheetJS does not.
  if (!parts.has('styles.xml')) parts.set('styles.xml', Buffer.from('<styles/>'));
  return hiddenSheets(xml);
}
