/** Lets callers wait until something holds. Whoever may have made it so calls `changed`. */
export class Condition {
  readonly #checks = new Set<() => void>();

  changed(): void {
    for (const check of this.#checks) check();
  }

  /** Gives false if the time runs out first. */
  until(holds: () => boolean, limitMs?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (result: boolean): void => {
        clearTimeout(timer);
        this.#checks.delete(check);
        resolve(result);
      };
      const check = (): void => {
        if (holds()) end(true);
      };
      const timer = limitMs === undefined ? undefined : setTimeout(end, limitMs, false);
      this.#checks.add(check);
      check();
    });
  }
}
