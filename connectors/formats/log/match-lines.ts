import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfCancelled } from '../../../base/index.ts';
import { LineFault } from '../delimited/syntax.ts';
import { hasSigns, type StagedRows } from '../extracted/staging.ts';
import { badLine, excerpt, pastLimit } from '../text/errors.ts';
import { type LogLines, textOf } from './log-file.ts';
import { runWithin } from './time-limit.ts';

export interface LineRules {
  /** What is wrong with a line that does not match. It follows the line in a sentence. */
  readonly mismatch: (line: string) => string;
  readonly skipsMismatches: boolean;
  /** At the start of the file. */
  readonly headerLines: number;
}

export interface LineReader {
  readonly matcher: RegExp;
  /**
   * Gives a line's staged row, or throws a `LineFault`. It may be stopped at any point, and be given the line again.
   * `line` counts from the start of the range. Unless `hasSigns`, it has none of the staged form's signs.
   */
  read(match: RegExpExecArray, line: number, hasSigns: boolean): string;
}

/** Other work gets a turn at least this often, unless one line takes longer. */
const TURN_MS = 100;
const MAX_LINE_MS = 1000;
/** Strings of this size stay in the processor's cache and die young, which halves the time. */
const SLICE_BYTES = 32 << 10;

interface Finished extends StagedRows {
  readonly text: Buffer;
  /** How many lines of the range are done with it. */
  readonly done: number;
}

function slicesOf(block: Buffer, leastBytes: number): Buffer[] {
  const slices: Buffer[] = [];
  for (let start = 0, end = 0; start < block.length; start = end) {
    end = block.indexOf(0x0a, start + leastBytes - 1) + 1 || block.length;
    slices.push(block.subarray(start, end));
  }
  return slices;
}

function readSlice(slice: Buffer, before: number, reader: LineReader, rules: LineRules): Finished {
  const texts = textOf(slice).split('\n');
  const { matcher } = reader;
  const withSigns = hasSigns(slice);
  let [rows, count] = ['', 0];
  for (let at = Math.max(0, rules.headerLines - before); at < texts.length - 1; at++) {
    const text = texts[at] as string;
    const match = matcher.exec(text);
    if (match) {
      rows += reader.read(match, before + at + 1, withSigns);
      count++;
    } else if (text.trim() !== '' && !rules.skipsMismatches)
      throw new LineFault(`${excerpt(text)} ${rules.mismatch(text)}`);
  }
  return { text: Buffer.from(rows), count, done: before + texts.length - 1 };
}

/** Reads slices until one fails or the time is up. Only finished slices count, so the work can be stopped anywhere. */
function readSlices(
  slices: readonly Buffer[],
  milliseconds: number,
  read: (slice: Buffer, earlier: Finished | undefined) => Finished,
): { finished: Finished[]; fault?: LineFault } {
  const finished: Finished[] = [];
  try {
    runWithin(milliseconds, () => {
      for (const slice of slices) finished.push(read(slice, finished.at(-1)));
    });
  } catch (error) {
    if (error instanceof LineFault) return { finished, fault: error };
    // The engine throws these when a match or a pattern outgrows its stack.
    if (!(error instanceof RangeError || error instanceof SyntaxError)) throw error;
  }
  return { finished };
}

async function failureOf(lines: LogLines, slice: Buffer, fault: LineFault | undefined): Promise<Error> {
  const [{ location }, line] = [lines.file, await lines.lineNumber()];
  if (fault) return badLine(location, line, fault.message);
  const problem = `matching ${excerpt(textOf(slice).trimEnd())} takes more than the limit of ${MAX_LINE_MS / 1000} s, or too much memory`;
  return pastLimit(location, line, `${problem}. Leave the pattern fewer ways to match, as with [^ ]* in place of .*`);
}

/**
 * Gives the rows of a range's lines, in the reader that `currentReader` gives each time. A pattern may backtrack for
 * ever, so it runs under a time limit.
 */
export async function* matchLines(
  lines: LogLines,
  currentReader: () => LineReader,
  given: LineRules,
): AsyncGenerator<StagedRows> {
  const { file, range, context } = lines;
  const rules = { ...given, headerLines: range.start === 0 ? given.headerLines : 0 };
  for await (const block of lines.blocks()) {
    let slices = slicesOf(block, SLICE_BYTES);
    let isLastChance = false;
    while (slices[0]) {
      const [first, reader] = [slices[0], currentReader()];
      const { finished, fault } = readSlices(
        isLastChance ? [first] : slices,
        isLastChance ? MAX_LINE_MS : TURN_MS,
        (slice, earlier) => readSlice(slice, earlier?.done ?? lines.done, reader, rules),
      );
      if (finished.length > 0) {
        lines.done = (finished.at(-1) as Finished).done;
        [slices, isLastChance] = [slices.slice(finished.length), false];
        const count = finished.reduce((sum, rows) => sum + rows.count, 0);
        yield { text: Buffer.concat(finished.map(({ text }) => text)), count };
      } else if (first.indexOf(0x0a) < first.length - 1) slices = [...slicesOf(first, 1), ...slices.slice(1)];
      else if (fault || isLastChance) throw await failureOf(lines, first, fault);
      else isLastChance = true;
      await nextTurn();
      throwIfCancelled(context.signal);
    }
  }
  if (lines.done < rules.headerLines && range.end < file.size) {
    throw badLine(file.location, 1, `its header is longer than ${range.end} bytes`);
  }
}
