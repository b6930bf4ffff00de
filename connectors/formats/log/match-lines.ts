import { isAscii } from 'node:buffer';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import { throwIfCancelled } from '../../../base/index.ts';
import { LineFault } from '../delimited/syntax.ts';
import { badLine, excerpt, pastLimit } from '../text/errors.ts';
import type { LogLines } from './log-file.ts';

export interface LineRules {
  /** What is wrong with a line that does not match. It follows the line in a sentence. */
  readonly mismatch: (line: string) => string;
  readonly skipsMismatches: boolean;
  /** At the start of the file. */
  readonly headerLines: number;
}

export interface LineReader {
  readonly matcher: RegExp;
  /** May throw a `LineFault`, or be stopped at any point. `line` counts from the start of the range. */
  read(match: RegExpExecArray, line: number): void;
}

const LF = 0x0a;
/** Other work gets a turn at least this often, unless one line takes longer. */
const TURN_MS = 100;
const MAX_LINE_MS = 1000;
const MAX_TURN_BYTES = 2 << 20;
/** Strings of this size stay in the processor's cache and die young, which halves the time. */
const SLICE_BYTES = 32 << 10;

// A regular expression cannot be stopped from outside, but Node's watchdog ends whatever a script has called.
const script = new Script('work()');
const sandbox = createContext({ work: undefined });

/** Gives the work's result or its fault, or undefined if it ran out of time or stack. */
function attempt<T>(milliseconds: number, work: () => T): T | LineFault | undefined {
  sandbox.work = work;
  try {
    return script.runInContext(sandbox, { timeout: milliseconds });
  } catch (error) {
    if (error instanceof LineFault) return error;
    // The engine throws these when a match or a pattern outgrows its stack.
    if (error instanceof RangeError || error instanceof SyntaxError) return undefined;
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  } finally {
    sandbox.work = undefined;
  }
}

/** The first lines that have this many bytes, or all. */
const firstLines = (lines: Buffer, bytes: number): Buffer =>
  lines.subarray(0, lines.indexOf(LF, bytes - 1) + 1 || lines.length);

/** Gives how many lines were rows, and the number of the last line. */
function readLines(
  lines: Buffer,
  before: number,
  reader: LineReader,
  rules: LineRules,
): { rows: number; done: number } {
  const { matcher } = reader;
  let [rows, done] = [0, before];
  for (let rest = lines; rest.length > 0; ) {
    const slice = firstLines(rest, SLICE_BYTES);
    rest = rest.subarray(slice.length);
    // Latin-1 is the quicker decoder.
    const text = slice.toString(isAscii(slice) ? 'latin1' : 'utf8');
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start);
      if (++done <= rules.headerLines) continue;
      const line = text.slice(start, end);
      const match = matcher.exec(line);
      if (match) {
        reader.read(match, done);
        rows++;
      } else if (line.trim() !== '' && !rules.skipsMismatches)
        throw new LineFault(`${excerpt(line)} ${rules.mismatch(line)}`);
    }
  }
  return { rows, done };
}

async function failureOf(lines: LogLines, text: Buffer, fault: LineFault | undefined): Promise<Error> {
  const [{ location }, line] = [lines.file, await lines.lineNumber()];
  if (fault) return badLine(location, line, fault.message);
  const problem = `matching ${excerpt(text.toString().trimEnd())} takes more than the limit of ${MAX_LINE_MS / 1000} s, or too much memory`;
  return pastLimit(location, line, `${problem}. Leave the pattern fewer ways to match, as with [^ ]* in place of .*`);
}

/**
 * Reads a range's lines in turns, each with a reader from `nextReader`. A pattern may backtrack for ever, so a turn has
 * a time limit. One that fails is dropped and tried again with fewer lines, down to the line at fault.
 */
export async function* matchLines<Reader extends LineReader>(
  lines: LogLines,
  nextReader: () => Reader,
  given: LineRules,
): AsyncGenerator<{ reader: Reader; rows: number }> {
  const { file, range, context } = lines;
  const rules = { ...given, headerLines: range.start === 0 ? given.headerLines : 0 };
  let turnBytes = MAX_TURN_BYTES;
  for await (let rest of lines.blocks()) {
    while (rest.length > 0) {
      const [turn, reader] = [firstLines(rest, turnBytes), nextReader()];
      const isOneLine = turn.indexOf(LF) === turn.length - 1;
      const outcome = attempt(isOneLine ? MAX_LINE_MS : TURN_MS, () => readLines(turn, lines.done, reader, rules));
      if (outcome && 'rows' in outcome) {
        lines.done = outcome.done;
        rest = rest.subarray(turn.length);
        turnBytes = Math.min(MAX_TURN_BYTES, Math.ceil(1.25 * turnBytes));
        yield { reader, rows: outcome.rows };
      } else if (isOneLine) throw await failureOf(lines, turn, outcome);
      else turnBytes = Math.ceil(Math.min(turnBytes, turn.length) / 16);
      await nextTurn();
      throwIfCancelled(context.signal);
    }
  }
  if (lines.done < rules.headerLines && range.end < file.size) {
    throw badLine(file.location, 1, `its header is longer than ${range.end} bytes`);
  }
}
