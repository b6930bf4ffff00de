import type { Progress } from '../query-trace.ts';
import type { Notice, ResultItem } from '../request.ts';

/** Messages for the user that come while a statement is busy. */
export class Notices {
  readonly #waiting: Notice[] = [];
  /** Only the latest is worth sending. */
  #progress: Progress | undefined;
  #onChange: (() => void) | undefined;

  add(notice: Notice): void {
    this.#waiting.push(notice);
    this.#onChange?.();
  }

  setProgress(progress: Progress): void {
    this.#progress = progress;
    this.#onChange?.();
  }

  /** A statement's items, with each notice as soon as it is added. `cancel` must end a step that is under way. */
  async *among(items: AsyncGenerator<ResultItem>, cancel: () => void): AsyncGenerator<ResultItem> {
    try {
      for (;;) {
        const step = items.next();
        let isSettled = false;
        const settle = (): void => {
          isSettled = true;
          this.#onChange?.();
        };
        step.then(settle, settle);
        while (!isSettled || this.#waiting.length > 0) {
          const notice = this.#waiting.shift() ?? this.#takeProgress();
          if (notice) yield { message: notice };
          else await this.#nextChange();
        }
        const next = await step;
        if (next.done) return;
        yield next.value;
      }
    } finally {
      cancel();
      await items.return(undefined);
    }
  }

  #takeProgress(): Notice | undefined {
    const progress = this.#progress;
    this.#progress = undefined;
    return progress && { kind: 'progress', progress };
  }

  #nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.#onChange = resolve;
    });
  }
}
