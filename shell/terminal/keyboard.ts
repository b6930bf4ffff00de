import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline';
import type { WriteStream } from 'node:tty';

export interface Key {
  /** `text` or `paste`, or a name such as `left`, `ctrl-a` or `alt-return`. */
  readonly name: string;
  readonly text: string;
}

/** On request, the terminal marks pasted text, whose line breaks and tabs are then not taken for keys. */
const [MARK_PASTES, STOP_MARKING_PASTES] = ['\x1b[?2004h', '\x1b[?2004l'];
/** After this wait, an ESC is the key and not the start of a sequence. */
const ESCAPE_WAIT_MS = 100;

const NAME_BY_SEQUENCE: Readonly<Record<string, string>> = {
  '\n': 'return',
  '\x1b': 'escape',
  '\x1f': 'ctrl-_',
  '\x1b<': 'alt-<',
  '\x1b>': 'alt->',
  '\x1b[Z': 'shift-tab',
};

function keyOf({ sequence = '', name, ctrl, meta }: Keypress): Key {
  if (/^\P{Cc}+$/u.test(sequence)) return { name: 'text', text: sequence };
  return { name: NAME_BY_SEQUENCE[sequence] ?? `${ctrl ? 'ctrl-' : meta ? 'alt-' : ''}${name}`, text: '' };
}

/** The keys of a terminal in raw mode. Keys that nobody is waiting for are kept, in order. */
export class Keyboard {
  readonly #output: WriteStream;
  readonly #waiting: Key[] = [];
  #pasted: string | undefined;
  #lastSequence = '';
  #isClosed = false;
  #wake: (() => void) | undefined;
  #onInterrupt: (() => void) | undefined;

  constructor(output: WriteStream) {
    this.#output = output;
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_WAIT_MS } as unknown as Interface);
    process.stdin.on('keypress', (_, keypress: Keypress) => this.#take(keypress));
    for (const event of ['end', 'error']) process.stdin.on(event, () => this.close());
    this.#listen(true);
  }

  get waitingCount(): number {
    return this.#waiting.length;
  }

  /** The next key after the first `skipped`, which stay. Undefined if the terminal is gone, or on `signal`. */
  async next(skipped = 0, signal?: AbortSignal): Promise<Key | undefined> {
    while (!this.#isClosed && !signal?.aborted && this.#waiting.length <= skipped) {
      const wake = (): void => this.#wake?.();
      signal?.addEventListener('abort', wake);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      signal?.removeEventListener('abort', wake);
    }
    return this.#isClosed || signal?.aborted ? undefined : this.#waiting.splice(skipped, 1)[0];
  }

  putBack(key: Key, skipped = 0): void {
    this.#waiting.splice(skipped, 0, key);
    this.#wake?.();
  }

  /** While there is a handler, Ctrl-C is no key: it drops the keys before it, and calls that. */
  divertInterrupts(handler: (() => void) | undefined): void {
    this.#onInterrupt = handler;
    this.#interrupt();
  }

  /** Leaves the terminal as other programs expect it, until `work` ends. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.#listen(false);
    try {
      return await work();
    } finally {
      this.#listen(true);
    }
  }

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#listen(false);
    this.#wake?.();
  }

  #listen(isOn: boolean): void {
    if (isOn && this.#isClosed) return;
    process.stdin.setRawMode(isOn);
    process.stdin[isOn ? 'resume' : 'pause']();
    this.#output.write(isOn ? MARK_PASTES : STOP_MARKING_PASTES);
  }

  #take(keypress: Keypress): void {
    const { name, sequence = '' } = keypress;
    const isSecondHalf = sequence === '\n' && this.#lastSequence === '\r';
    this.#lastSequence = sequence;
    if (isSecondHalf) return;
    if (name === 'paste-start') {
      this.#pasted ??= '';
    } else if (name === 'paste-end') {
      this.putBack({ name: 'paste', text: this.#pasted ?? '' }, Infinity);
      this.#pasted = undefined;
    } else if (this.#pasted !== undefined) {
      this.#pasted += sequence === '\r' ? '\n' : sequence;
    } else {
      this.putBack(keyOf(keypress), Infinity);
      if (sequence === '\x03') this.#interrupt();
    }
  }

  #interrupt(): void {
    const count = this.#waiting.findLastIndex(({ name }) => name === 'ctrl-c') + 1;
    if (count === 0 || !this.#onInterrupt) return;
    this.#waiting.splice(0, count);
    this.#onInterrupt();
  }
}
