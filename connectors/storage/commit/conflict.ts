import { SpringbokError } from '../../../base/errors.ts';
import { messageOf } from '../../../base/index.ts';
import { displayLocation } from '../locations.ts';

/** Another statement came first. This one has changed nothing, and may run again. */
export class Conflict extends SpringbokError {
  /** The folder that the two contend for. */
  readonly root: string | undefined;

  constructor(message: string, root?: string) {
    super('UNAVAILABLE', message);
    this.root = root;
  }
}

export function unknownOutcomeMessage(written: string, cause: unknown): string {
  const advice = 'It is there either whole or not at all. Look before you run the statement again';
  return `It is not known whether the write to ${written} was committed (${messageOf(cause)}). ${advice}`;
}

/** The commit may yet prove to count, so its staged files must stay. */
export class OutcomeUnknown extends SpringbokError {
  constructor(root: string, cause: unknown) {
    super('UNAVAILABLE', unknownOutcomeMessage(`'${displayLocation(root)}'`, cause));
  }
}
