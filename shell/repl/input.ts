import { createInterface } from 'node:readline';
import { Editor, type EditorHost } from '../editor/editor.ts';
import { Keyboard } from '../terminal/keyboard.ts';
import { colorsFor, movesCursor } from '../terminal/terminal.ts';
import type { Lend } from './programs.ts';

/** Where the entries come from. */
export interface Input {
  /** Absent if the terminal edits its own lines. */
  readonly keyboard?: Keyboard;
  readonly lend: Lend;
  /** Undefined at the end of the input. */
  read(initial: string): Promise<string | undefined>;
  /** For a SIGINT that finds no query to cancel. */
  dropTyped(): void;
  close(): void;
}

/** For a terminal that cannot move its cursor, such as an Emacs buffer. */
function plainInput(host: EditorHost): Input {
  const reader = createInterface({ input: process.stdin, terminal: false });
  const lines = reader[Symbol.asyncIterator]();
  let typed = '';
  const ask = (): boolean => process.stderr.write(host.prompts(colorsFor(process.stderr))[typed ? 'further' : 'first']);
  return {
    async lend(work) {
      reader.pause();
      return work().finally(() => reader.resume());
    },
    async read(initial): Promise<string | undefined> {
      for (typed = initial && `${initial}\n`; ; typed += '\n') {
        ask();
        const { done, value } = await lines.next();
        if (done) return undefined;
        typed += value;
        if (host.isComplete(typed)) return typed;
      }
    },
    dropTyped(): void {
      typed = '';
      process.stderr.write('\n');
      ask();
    },
    close: () => reader.close(),
  };
}

export function openInput(host: EditorHost): Input {
  const output = [process.stderr, process.stdout].find(movesCursor);
  if (!output) return plainInput(host);
  const keyboard = new Keyboard(output);
  const editor = new Editor(keyboard, output, host);
  return {
    keyboard,
    lend: (work) => keyboard.lend(work),
    read: (initial) => editor.read(initial),
    dropTyped: () => keyboard.putBack({ name: 'ctrl-c', text: '' }),
    close: () => keyboard.close(),
  };
}
