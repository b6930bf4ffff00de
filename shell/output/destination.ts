import { fstatSync } from 'node:fs';
import type { RecordBatch } from 'apache-arrow';
import { counted } from '../../base/index.ts';
import type { Column } from '../../coordinator/index.ts';
import type { Chunk, Exporter } from '../../coordinator/results/exporter.ts';
import { FORMATS, type FormatName } from '../format-names.ts';
import { remark, say } from '../messages.ts';
import { chosenFormat, type ShellOptions } from '../options.ts';
import { printableLines } from '../terminal/printable.ts';
import { exporterFor } from './formats.ts';
import type { OutputFile } from './output-file.ts';
import { print, tableScreen } from './standard-output.ts';

/** Shows one result on the terminal, a part at a time. */
export interface Pager {
  /** Set if the pager can scroll sideways, so that a table need not fit. */
  readonly showsWideLines?: boolean;
  /** How long the pager has waited for the reader. */
  readonly readingMs: number;
  /** Throws `PagerClosed` when the reader has seen enough. */
  write(text: string): Promise<void>;
  /** Waits for the reader. */
  end(): Promise<void>;
}

export class PagerClosed extends Error {}

export interface DestinationOptions {
  readonly options: ShellOptions;
  readonly signal: AbortSignal;
  /** Set at the prompt. */
  readonly openPager?: ((signal: AbortSignal) => Pager | undefined) | undefined;
}

/** Where the results of a script go, and in what format: standard output, or a file that they replace at its end. */
export class Destination {
  /** Called before each write that may reach the screen. */
  onShow: (() => void) | undefined;
  readonly #setUp: DestinationOptions;
  readonly #format: FormatName;
  #exporter!: Exporter;
  #file: OutputFile | undefined;
  #pager: Pager | undefined;
  #results = 0;
  #rows = 0;
  /** A result has begun and not ended. */
  #isPartial = false;
  #isSpoiled = false;

  private constructor(setUp: DestinationOptions) {
    this.#setUp = setUp;
    this.#format = chosenFormat(setUp.options);
  }

  static async open(setUp: DestinationOptions): Promise<Destination> {
    const destination = new Destination(setUp);
    const { options, signal, openPager } = setUp;
    const format = destination.#format;
    const isTerminal = options.output_file === undefined && process.stdout.isTTY === true;
    if (isTerminal && FORMATS[format].isBinary) throw new Error(`A terminal cannot show ${format}. Name a file for it`);
    destination.#pager = isTerminal ? openPager?.(signal) : undefined;
    const screen = isTerminal && !destination.#pager?.showsWideLines ? tableScreen(!!openPager) : undefined;
    const write = (chunk: Chunk): Promise<void> => destination.#write(chunk);
    destination.#exporter = await exporterFor(format, options, { write, signal, screen });
    if (options.output_file !== undefined) {
      destination.#file = await (await import('./output-file.ts')).OutputFile.open(options.output_file);
    }
    return destination;
  }

  get values(): 'text' | 'arrow' {
    return FORMATS[this.#format].values;
  }

  get hasResults(): boolean {
    return this.#results > 0;
  }

  /** The time that was the reader's, and not a query's. */
  get readingMs(): number {
    return this.#pager?.readingMs ?? 0;
  }

  begin(columns: readonly Column[], isPlan: boolean): void {
    const { holdsOneResult, isBinary } = FORMATS[this.#format];
    const isWhole = this.#file !== undefined || isBinary;
    this.#isSpoiled ||= this.#isPartial;
    this.#isPartial = true;
    if (isWhole && this.#isSpoiled) throw new Error('The output cannot take another result after one that failed');
    if (isWhole && holdsOneResult && this.#results > 0) {
      const advice = "Give each its own with EXPORT 'file' query, or use xlsx, jsonl, markdown or -B";
      throw new Error(`A ${this.#format} file holds one result, and this is a second. ${advice}`);
    }
    this.#exporter.begin(columns, isPlan);
  }

  add(batch: RecordBatch): Promise<void> {
    this.#rows += batch.numRows;
    return this.#exporter.add(batch);
  }

  async end(): Promise<void> {
    await this.#exporter.end();
    this.#isPartial = false;
    this.#results++;
  }

  /** After each statement, however it ended. */
  async leaveScreen(): Promise<void> {
    await this.#pager?.end();
  }

  /** Gives the file its name, unless it would hold a part of a result, or none. */
  async commit(): Promise<void> {
    const { output_file, quiet } = this.#setUp.options;
    if (this.#isPartial || this.#isSpoiled || this.#results === 0) {
      const isExpected = this.#setUp.openPager && this.#results === 0;
      if (this.#file && !isExpected) say(`${output_file} was not written, as there was no complete result`);
      return;
    }
    await this.#exporter.finish?.();
    await this.#file?.commit();
    if (this.#file && !quiet) remark(`Wrote ${counted(this.#rows, 'row')} to ${output_file}`);
  }

  async close(): Promise<void> {
    await Promise.all([this.#exporter.close?.(), this.#file?.close()]);
  }

  async #write(chunk: Chunk): Promise<void> {
    const { signal } = this.#setUp;
    signal.throwIfAborted();
    if (this.#file) return this.#file.write(chunk);
    // Whoever reads a pipe may be printing on the same terminal.
    if (!fstatSync(process.stdout.fd).isFile()) this.onShow?.();
    if (!process.stdout.isTTY) return print([chunk], signal);
    // Delimited rows hold the data's own bytes. The other formats spell out control characters themselves.
    const text = typeof chunk === 'string' ? chunk : printableLines(Buffer.from(chunk).toString());
    return this.#pager ? this.#pager.write(text) : print([text], signal);
  }
}
