/**
 * SheetJS reads a formula without a saved result as 0, rounds long integers and forgets newer errors such as #SPILL!.
 * Such cells are rewritten before it sees them, as text that starts with one of these marks. XML forbids both
 * characters, so no real text has them.
 */
export const UNKNOWN_MARK = '\u0001';
export const DIGITS_MARK = '\u0002';

const CELL = /<((?:\w+:)?)c(\s[^<>]*)?(?<!\/)>((?:(?!<(?:\w+:)?c[\s>/])[^])*?)<\/\1c>/g;
const FORMULA = /<(?:\w+:)?f[\s>/]/;
const VALUE = /<(?:\w+:)?v(?:\s[^<>]*)?>([^<]*)</;
const TYPE = /\st\s*=\s*["'](\w*)["']/;
const LONG_INTEGER = /^-?\d{16,}$/;
const NEEDS_MARKS = /<(?:\w+:)?f[\s>/]|\st\s*=\s*["']e["']|v>-?\d{16,}</;

function markFor(type: string, content: string, zeroIsUnsaved: boolean): string | undefined {
  const value = VALUE.exec(content)?.[1];
  if (type === 'e') return UNKNOWN_MARK + (value ?? '');
  if (type !== 'inlineStr' && FORMULA.test(content)) {
    const saved = type === 'str' ? value !== undefined || /<(?:\w+:)?v\s*\/>/.test(content) : Boolean(value);
    if (!saved || zeroIsUnsaved) return UNKNOWN_MARK;
  }
  return type === 'n' && value && LONG_INTEGER.test(value) ? DIGITS_MARK + value : undefined;
}

function allFormulasAreZero(xml: string): boolean {
  for (const [, , , content = ''] of xml.matchAll(CELL)) {
    if (FORMULA.test(content) && (VALUE.exec(content)?.[1] || '0') !== '0') return false;
  }
  return true;
}

function markSheet(part: Buffer, awaitsCalculation: boolean): Buffer {
  const xml = part.toString('latin1');
  if (!NEEDS_MARKS.test(xml)) return part;
  // XlsxWriter saves 0 for every formula, and asks Excel to calculate on opening.
  const zeroIsUnsaved = awaitsCalculation && allFormulasAreZero(xml);
  const marked = xml.replace(CELL, (cell, prefix: string, attributes = '', content: string) => {
    const mark = markFor(TYPE.exec(attributes)?.[1] ?? 'n', content, zeroIsUnsaved);
    if (mark === undefined) return cell;
    return `<${prefix}c${attributes.replace(TYPE, '')} t="str"><${prefix}v>${mark}</${prefix}v></${prefix}c>`;
  });
  return Buffer.from(marked, 'latin1');
}

export function markXlsxCells(parts: Map<string, Buffer>): void {
  const workbook = parts.get('xl/workbook.xml')?.toString('latin1') ?? '';
  const awaitsCalculation = /fullCalcOnLoad=["'](1|true)/.test(workbook);
  for (const [name, part] of parts) {
    if (name.endsWith('.xml') && part.includes('sheetData')) parts.set(name, markSheet(part, awaitsCalculation));
  }
}
