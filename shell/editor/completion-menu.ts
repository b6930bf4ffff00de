import { maxOf } from '../../base/index.ts';
import type { Key } from '../terminal/keyboard.ts';
import { printable } from '../terminal/printable.ts';
import type { Colors, Size } from '../terminal/terminal.ts';
import { cut, padded, widthOf } from '../terminal/width.ts';
import type { TextBuffer } from './text-buffer.ts';
import type { Overlay } from './view.ts';

export interface Candidate {
  /** What the menu shows. */
  readonly label: string;
  /** What is put into the statement. */
  readonly text: string;
}

export interface Completion {
  /** The part of the statement that a candidate replaces. */
  readonly start: number;
  readonly end: number;
  readonly candidates: readonly Candidate[];
}

const MOST_ROWS = 6;
const MOST_LABEL_WIDTH = 38;
const GAP = '  ';

function commonStart(texts: readonly string[]): string {
  const [first = [], ...others] = texts.map((text) => [...text]);
  const length = first.findIndex((letter, index) =>
    others.some((other) => other[index]?.toLowerCase() !== letter.toLowerCase()),
  );
  return first.slice(0, length < 0 ? undefined : length).join('');
}

/** Lists the candidates, which Tab then goes through. */
export class CompletionMenu implements Overlay {
  readonly #buffer: TextBuffer;
  readonly #colors: Colors;
  readonly #candidates: readonly Candidate[];
  readonly #start: number;
  readonly #typed: string;
  #end: number;
  #chosen = -1;
  #perRow = 1;

  /** Puts in what all the candidates share. Gives a menu if that leaves a choice. */
  static open(buffer: TextBuffer, { start, end, candidates }: Completion, colors: Colors): CompletionMenu | undefined {
    const common = commonStart(candidates.map(({ text }) => text));
    const grows = common.length > buffer.cursor - start && end === buffer.cursor;
    if (candidates.length === 1 || grows) buffer.replace(start, end, common);
    if (candidates.length < 2) return undefined;
    return new CompletionMenu(buffer, { start, end: grows ? buffer.cursor : end, candidates }, colors);
  }

  private constructor(buffer: TextBuffer, { start, end, candidates }: Completion, colors: Colors) {
    this.#buffer = buffer;
    this.#colors = colors;
    this.#candidates = candidates;
    this.#start = start;
    this.#end = end;
    this.#typed = buffer.text.slice(start, end);
  }

  take({ name }: Key): 'taken' | 'closed' | 'passed' {
    const hasChosen = this.#chosen >= 0;
    const count = this.#candidates.length;
    const steps: Record<string, number> = {
      tab: 1,
      'shift-tab': -1,
      ...(hasChosen && { down: this.#perRow, up: -this.#perRow }),
    };
    const step = steps[name];
    if (step !== undefined) {
      this.#chosen = (((hasChosen || step > 0 ? this.#chosen + step : step) % count) + count) % count;
      this.#put(this.#candidates[this.#chosen]?.text ?? '');
      return 'taken';
    }
    if (name === 'escape') this.#put(this.#typed);
    return name === 'escape' || (name === 'return' && hasChosen) ? 'closed' : 'passed';
  }

  footer({ columns, rows }: Size): string[] {
    const labels = this.#candidates.map(({ label }) => printable(label));
    const width = Math.min(maxOf(labels, widthOf), MOST_LABEL_WIDTH, columns - 1);
    this.#perRow = Math.max(1, Math.floor((columns + 1) / (width + GAP.length)));
    const pageSize = this.#perRow * Math.max(1, Math.min(MOST_ROWS, rows - 3));
    const first = Math.max(0, this.#chosen) - (Math.max(0, this.#chosen) % pageSize);
    const items = labels
      .slice(first, first + pageSize)
      .map((label, index) =>
        (first + index === this.#chosen ? this.#colors.inverse : String)(padded(cut(label, width), width)),
      );
    const lines = Array.from({ length: Math.ceil(items.length / this.#perRow) }, (_, row) =>
      items.slice(row * this.#perRow, (row + 1) * this.#perRow).join(GAP),
    );
    const more = labels.length - first - items.length;
    return more > 0 ? [...lines, this.#colors.dim(cut(`and ${more} more`, columns - 1))] : lines;
  }

  #put(text: string): void {
    this.#buffer.replace(this.#start, this.#end, text);
    this.#end = this.#buffer.cursor;
  }
}
