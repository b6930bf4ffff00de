import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import unicode11 from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { expect, vi } from 'vitest';
import { BIN, type Running, type useCommand } from './command.ts';

export const KEY = {
  ...{ up: '\x1b[A', down: '\x1b[B', right: '\x1b[C', left: '\x1b[D', home: '\x1b[H', end: '\x1b[F' },
  ...{ enter: '\r', altEnter: '\x1b\r', tab: '\t', shiftTab: '\x1b[Z', backspace: '\x7f', escape: '\x1b' },
};
export const ctrl = (letter: string) => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64);
export const pasted = (text: string) => `\x1b[200~${text.replaceAll('\n', '\r')}\x1b[201~`;

const soon = (check: () => void) => vi.waitFor(check, { timeout: 45_000, interval: 10 });

interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: Record<string, string>;
  /** A line for `sh`, in which `$BIN` is the built command. */
  line?: string;
}

/** A real pseudo-terminal from util-linux's `script`, whose screen is kept by the emulator of xterm.js. */
export class Terminal {
  readonly running: Running;
  readonly emulator: xterm.Terminal;
  readonly #deviceFile: string;

  constructor({ start, folder }: ReturnType<typeof useCommand>, options: TerminalOptions = {}) {
    const { columns = 60, rows = 20, line = 'exec "$BIN"' } = options;
    this.emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true, reflowCursorLine: true });
    this.emulator.loadAddon(new unicode11.Unicode11Addon());
    this.emulator.unicode.activeVersion = '11';
    this.#deviceFile = join(folder, `.tty-${randomUUID()}`);
    // Node gives no colours where CI is set.
    const script = `unset CI NO_COLOR FORCE_COLOR; stty cols ${columns} rows ${rows}; tty > "$DEVICE_FILE"; ${line}`;
    const env = { BIN, DEVICE_FILE: this.#deviceFile, SHELL: '/bin/sh', TERM: 'xterm', ...options.env };
    this.running = start(['-qec', script, '/dev/null'], { program: 'script', env });
    this.running.child.stdout.on('data', (text) => this.emulator.write(text));
  }

  /** Also those that have scrolled out of view, but not the blank ones at the end. */
  get allRows() {
    const buffer = this.emulator.buffer.active;
    const rows = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row).translateToString().trimEnd());
    return rows.slice(0, rows.findLastIndex(Boolean) + 1);
  }

  get screen() {
    return this.allRows.slice(this.emulator.buffer.active.baseY).join('\n');
  }

  get cursor() {
    return [this.emulator.buffer.active.cursorY, this.emulator.buffer.active.cursorX];
  }

  cellAt(row: number, column: number) {
    const buffer = this.emulator.buffer.active;
    return buffer.getLine(buffer.baseY + row).getCell(column);
  }

  /** Sends keys, and waits until the screen matches or has exactly these rows. */
  async type(keys: string, wanted: RegExp | string[], cursor?: [row: number, column: number]) {
    this.running.child.stdin.write(keys);
    await soon(() => {
      if (Array.isArray(wanted)) expect(this.screen).toBe(wanted.join('\n'));
      else expect(this.screen).toMatch(wanted);
      if (cursor) expect(this.cursor).toEqual(cursor);
    });
  }

  /** Drops what is typed, and leaves only the prompt on the screen. */
  async clear() {
    await this.type(ctrl('c') + ctrl('l'), /^[^\n]*springbok[^\n>]*>$/);
  }

  /** Enters a statement on a clear screen, and waits for its outcome and the next prompt. */
  async run(entry: string, wanted: RegExp) {
    await this.clear();
    await this.type(
      `${entry}\r`,
      new RegExp(`(?:${wanted.source})[^]*springbok[^\\n>]*>$`, wanted.flags.replace('m', '')),
    );
  }

  /** Waits for the editor to draw itself anew. */
  async resize(columns: number, rows: number) {
    const redrawn = once(this.running.child.stdout, 'data');
    this.emulator.resize(columns, rows);
    const device = readFileSync(this.#deviceFile, 'utf8').trim();
    execFileSync('stty', ['-F', device, 'cols', String(columns), 'rows', String(rows)]);
    await redrawn;
  }
}

/** A shell that is ready for keys. */
export async function openShell(command: ReturnType<typeof useCommand>, options?: TerminalOptions) {
  const terminal = new Terminal(command, options);
  await terminal.type('', /springbok.*>$/);
  return terminal;
}
