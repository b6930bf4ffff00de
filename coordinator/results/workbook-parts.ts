// The small, fixed parts of an xlsx file (ECMA-376).

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONSHIP = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';

export const MAX_SHOWN_SCALE = 15;

const NUMBER_FORMATS = [
  'yyyy\\-mm\\-dd',
  'yyyy\\-mm\\-dd\\ hh:mm:ss',
  'yyyy\\-mm\\-dd\\ hh:mm:ss.000',
  'hh:mm:ss',
  'hh:mm:ss.000',
  ...Array.from({ length: MAX_SHOWN_SCALE + 1 }, (_, scale) => (0).toFixed(scale)),
];
const FIRST_OWN_FORMAT_ID = 164;

/** Positions in the list of cell styles. Add 1 to a time's for milliseconds, and the scale to `fixed`. */
export const STYLE = { plain: 0, header: 1, quotedText: 2, date: 3, timestamp: 4, time: 6, fixed: 8 } as const;

function styles(): string {
  const formats = NUMBER_FORMATS.map(
    (code, i) => `<numFmt numFmtId="${FIRST_OWN_FORMAT_ID + i}" formatCode="${code}"/>`,
  );
  const cellStyles = [
    'numFmtId="0" fontId="0"',
    'numFmtId="0" fontId="1" applyFont="1" quotePrefix="1"',
    'numFmtId="0" fontId="0" quotePrefix="1"',
    ...NUMBER_FORMATS.map((_, i) => `numFmtId="${FIRST_OWN_FORMAT_ID + i}" fontId="0" applyNumberFormat="1"`),
  ].map((attributes) => `<xf ${attributes} fillId="0" borderId="0" xfId="0"/>`);
  const font = '<sz val="11"/><name val="Calibri"/>';
  const fills = ['none', 'gray125'].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`);
  const list = (tag: string, items: readonly string[]): string =>
    `<${tag} count="${items.length}">${items.join('')}</${tag}>`;
  return [
    `<styleSheet xmlns="${MAIN}">`,
    list('numFmts', formats),
    list('fonts', [`<font>${font}</font>`, `<font><b/>${font}</font>`]),
    list('fills', fills),
    list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
    list('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    list('cellXfs', cellStyles),
    list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
    '</styleSheet>',
  ].join('');
}

function relationships(targets: ReadonlyArray<readonly [kind: string, path: string]>): string {
  const items = targets.map(
    ([kind, path], i) => `<Relationship Id="rId${i + 1}" Type="${RELATIONSHIP}/${kind}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join('')}</Relationships>`;
}

/** Within `xl/`. Sheets are numbered from 1. */
export const sheetPath = (sheet: number): string => `worksheets/sheet${sheet}.xml`;

/** Excel would read `_x0041_` as the letter A. */
const escapeName = (name: string): string =>
  name.replace(/_(?=x[\da-f]{4}_)/gi, '_x005F_').replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** The names in an `xl/workbook.xml` of ours. */
export function sheetNamesIn(xml: string): string[] {
  return [...xml.matchAll(/<sheet name="([^"]*)"/g)].map(([, name = '']) =>
    name.replace(/&#(\d\d);|_x005F_/g, (_, code) => (code ? String.fromCharCode(Number(code)) : '_')),
  );
}

/** Every part but the sheets, by its path. */
export function workbookParts(names: readonly string[]): Array<[path: string, xml: string]> {
  const sheets = names.map((_, index) => index + 1);
  const override = (path: string, kind: string): string =>
    `<Override PartName="/xl/${path}" ContentType="${CONTENT_TYPE}.${kind}+xml"/>`;
  const parts = {
    '[Content_Types].xml': [
      `<Types xmlns="${SCHEMAS}/package/2006/content-types">`,
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
      '<Default Extension="xml" ContentType="application/xml"/>',
      override('workbook.xml', 'sheet.main'),
      override('styles.xml', 'styles'),
      ...sheets.map((sheet) => override(sheetPath(sheet), 'worksheet')),
      '</Types>',
    ].join(''),
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': [
      `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIP}"><bookViews><workbookView/></bookViews><sheets>`,
      ...sheets.map(
        (sheet) => `<sheet name="${escapeName(names[sheet - 1] ?? '')}" sheetId="${sheet}" r:id="rId${sheet}"/>`,
      ),
      '</sheets></workbook>',
    ].join(''),
    'xl/_rels/workbook.xml.rels': relationships([
      ...sheets.map((sheet) => ['worksheet', sheetPath(sheet)] as const),
      ['styles', 'styles.xml'],
    ]),
    'xl/styles.xml': styles(),
  };
  return Object.entries(parts).map(([path, xml]) => [path, DECLARATION + xml]);
}

/** The first row stays in view. */
export function sheetStart(widths: readonly number[]): string {
  const columns = widths.map((width, i) => `<col min="${i + 1}" max="${i + 1}" width="${width}" customWidth="1"/>`);
  const pane = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';
  const view = `<sheetViews><sheetView workbookViewId="0">${pane}</sheetView></sheetViews>`;
  return `${DECLARATION}<worksheet xmlns="${MAIN}">${view}<cols>${columns.join('')}</cols><sheetData>`;
}

export const SHEET_END = '</sheetData></worksheet>';
