import { counted } from '../../base/amounts.ts';
import { isNumber, isOf } from '../../base/data-type.ts';
import type { Column } from '../../base/sql-text.ts';

/** A row whose values the kernel has printed. */
export type TextRow = ReadonlyArray<string | null>;

export interface CsvStyle {
  readonly delimiter: string;
  readonly lineEnd: string;
  readonly nullText: string;
  /** For people, text that a spreadsheet would run gets an apostrophe before it. For programs, no value changes. */
  readonly isForPeople: boolean;
}

export const SPREADSHEET_CSV: CsvStyle = { delimiter: ',', lineEnd: '\r\n', nullText: '', isForPeople: true };

/** Some spreadsheets take the full-width signs too. */
export const FORMULA_SIGNS = '=+-@＝＋－＠';
const SIGN = `[${FORMULA_SIGNS.replace('-', '\\-')}]`;
const FORMULA_START = new RegExp(`^\\s*${SIGN}`);
const NOTHING_TO_RUN = [
  new RegExp(`^(\\s|${SIGN})*$`),
  // A number, as in `-1,5`, `-$3` or `+5%`.
  /^ *[+-] ?\p{Sc}?[.,]?\d[\d.,]*(e[+-]?\d+)? ?[%\p{Sc}]? *$/iu,
  // A telephone number. With a space between two of its groups, it is no sum.
  /^(?=.*[\d)] [\d(]) *[+-][\d ()./-]+$/,
];

export const isNumeric = ({ type }: Column): boolean => isNumber(type) || isOf(type, 'bignum');
const isTemporal = ({ type }: Column): boolean => isOf(type, 'date', 'time', 'timestamp', 'interval');

const isFormula = (text: string): boolean =>
  FORMULA_START.test(text) && !NOTHING_TO_RUN.some((form) => form.test(text));

/** How the values of one result, as the kernel prints them, are spelt in delimited text. The page uses this class too. */
export class CsvWriter {
  readonly style: CsvStyle;
  /** Text that holds one of these is quoted. Spreadsheets also split at tabs and semicolons. */
  readonly specials: readonly string[];
  /** By column: whether its values may be formulas that need a guard. */
  readonly guards: readonly boolean[];
  readonly #columns: readonly Column[];
  #guarded = 0;
  #loneNulls = 0;

  constructor(columns: readonly Column[], style: CsvStyle) {
    this.style = style;
    this.specials = [style.delimiter, ...(style.isForPeople ? '"\r\n\t;' : '"\r\n')];
    this.guards = columns.map((column) => style.isForPeople && !isNumeric(column) && !isTemporal(column));
    this.#columns = columns;
  }

  /** What has been written otherwise than it is, if anything. */
  get notice(): string | undefined {
    const changes = [
      this.#guarded > 0 && `Put ' before ${counted(this.#guarded, 'value')} that a spreadsheet would run as a formula`,
      this.#loneNulls > 0 && `Wrote ${counted(this.#loneNulls, 'NULL')} as "", since readers skip a blank line`,
    ];
    return changes.filter(Boolean).join('. ') || undefined;
  }

  field(value: string | null, isGuarded: boolean): string {
    const { nullText } = this.style;
    const isAlone = this.#columns.length === 1;
    if (value === null) {
      if (!isAlone || nullText !== '') return nullText;
      this.#loneNulls++;
      return '""';
    }
    const text = isGuarded && isFormula(value) ? `'${value}` : value;
    if (text !== value) this.#guarded++;
    // Bare, these would be read as NULL, as a byte order mark or as a blank line.
    const isAmbiguous = text === nullText || text.startsWith('\ufeff') || (isAlone && text.trim() === '');
    return isAmbiguous || this.specials.some((special) => text.includes(special))
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  }

  header(): string {
    return this.#line(this.#columns.map(({ name }) => this.field(name, this.style.isForPeople)));
  }

  lines(rows: readonly TextRow[]): string {
    return rows
      .map((row) => this.#line(this.guards.map((guard, index) => this.field(row[index] ?? null, guard))))
      .join('');
  }

  #line(fields: readonly string[]): string {
    return fields.join(this.style.delimiter) + this.style.lineEnd;
  }
}
