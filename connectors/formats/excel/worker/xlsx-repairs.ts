import { DIGITS_MARK, expandWideReferences, ISO_MARK, LONG_INTEGER, UNKNOWN_MARK } from './marks.ts';

/** A cell that has content. The match never runs into the next cell, so unclosed tags cost no more than others. */
const CELL = /<((?:\w+:)?)c(\s[^<>]*)?(?<!\/)>([^<]*(?:<(?!\/?(?:\w+:)?c[\s>/])[^<]*)*)<\/\1c>/g;
const SLICE_BYTES = 1 << 16;
const FORMULA = /<(?:\w+:)?f[\s>/]/;
const WHOLE_FORMULA = /<((?:\w+:)?f)(?:\s[^<>]*)?(?:\/>|>([^<]*)<\/\1>)/;
const VALUE = /<(?:\w+:)?v(?:\s[^<>]*)?(?:\/>|>((?:<!\[CDATA\[.*?\]\]>|[^<]+)?)<)/s;
const TYPE = /\st\s*=\s*["'](\w*)["']/;
const ADDRESS = /\sr=/;
const NEEDS_REPAIR = /<(?:\w+:)?f[\s>/]|\st\s*=\s*["'](?:e|d|str)["']|v>-?\d{16,}<|<(?:\w+:)?c(?:>| [^r])/;

/**
 * The text to put in place of a cell, if SheetJS would misread it. It reads a formula without a saved result as 0,
 * forgets newer errors such as #SPILL!, rounds long integers, and unescapes a formula's text twice.
 */
function replacementText(type: string, content: string, zeroIsUnsaved: boolean): string | undefined {
  const saved = VALUE.exec(content);
  const value = saved?.[1] ?? '';
  if (type === 'e') return UNKNOWN_MARK + value;
  if (type === 'inlineStr') return undefined;
  if (FORMULA.test(content) && (zeroIsUnsaved || !(type === 'str' ? saved : value))) return UNKNOWN_MARK;
  if (type === 'str') return value;
  if (type === 'd' && value) return ISO_MARK + value;
  return type === 'n' && LONG_INTEGER.test(value) ? DIGITS_MARK + value : undefined;
}

/** A part as Latin-1 text in slices of whole rows, since rewriting it at once takes several times its size. */
export function* slicesOf(part: Buffer): Generator<string> {
  for (let start = 0; start < part.length; ) {
    const found = part.indexOf('row><', start + SLICE_BYTES);
    const end = found < 0 ? part.length : found + 'row>'.length;
    yield part.toString('latin1', start, end);
    start = end;
  }
}

function allFormulasAreZero(part: Buffer): boolean {
  for (const xml of slicesOf(part)) {
    if (!FORMULA.test(xml)) continue;
    for (const [, , , content = ''] of xml.matchAll(CELL)) {
      if (FORMULA.test(content) && (VALUE.exec(content)?.[1] || '0') !== '0') return false;
    }
  }
  return true;
}

function repairCells(xml: string, zeroIsUnsaved: boolean): string {
  if (!NEEDS_REPAIR.test(xml)) return xml;
  return xml.replace(CELL, (cell, prefix: string, attributes = '', content: string) => {
    const text = replacementText(TYPE.exec(attributes)?.[1] ?? 'n', content, zeroIsUnsaved);
    // A sum tells a row of totals. Other formulas would only slow SheetJS down.
    const [formula = '', , source = ''] = WHOLE_FORMULA.exec(content) ?? [];
    const sum = /^(SUM|SUBTOTAL|AVERAGE)\(/i.test(source) ? `<f>${source}</f>` : '';
    const repaired =
      text === undefined
        ? cell.replace(formula, () => sum)
        : `<${prefix}c${attributes.replace(TYPE, '')} t="inlineStr">${sum}<is><t>${text}</t></is></${prefix}c>`;
    // In a cell without an address, SheetJS takes any r="..." in the text for one.
    return ADDRESS.test(attributes) ? repaired : repaired.replace(/r=(["'])/g, 'r&#61;$1');
  });
}

/** A string may start with plain text and go on in runs, and SheetJS reads only the plain part. */
const repairStrings = (xml: string): string =>
  xml.replace(/(<((?:\w+:)?)(?:si|is)>\s*)(<\2t(?:\s[^<>]*)?(?:\/>|>[^<]*<\/\2t>))(?=\s*<\2r>)/g, '$1<$2r>$3</$2r>');

export function repairXlsx(parts: Map<string, Buffer>): void {
  const awaitsCalculation = /fullCalcOnLoad=["'](1|true)/.test(parts.get('xl/workbook.xml')?.toString() ?? '');
  for (const [name, part] of parts) {
    if (!name.endsWith('.xml')) continue;
    const isSheet = /<(\w+:)?worksheet[\s>]/.test(part.toString('latin1', 0, SLICE_BYTES));
    if (isSheet && !/<\/(\w+:)?worksheet\s*>/.test(part.subarray(-SLICE_BYTES).toString('latin1')))
      throw new Error(`${name} is cut off`);
    // XlsxWriter saves 0 for every formula, and asks Excel to calculate on opening.
    const zeroIsUnsaved = isSheet && awaitsCalculation && allFormulasAreZero(part);
    const repair = (xml: string): Buffer =>
      Buffer.from(expandWideReferences(repairStrings(isSheet ? repairCells(xml, zeroIsUnsaved) : xml)), 'latin1');
    parts.set(name, Buffer.concat(Array.from(slicesOf(part), repair)));
  }
}
