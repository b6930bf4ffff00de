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

/** The commit may yet prove to count, so what it has staged must stay. */
export class OutcomeUnknown extends SpringbokError {
  constructor(root: string, cause: unknown) {
    const advice = 'It is there either whole or not at all. Look before you run the statement again';
    super(
      'UNAVAILABLE',
      `It is not known whether the write to '${displayLocation(root)}' was committed (${messageOf(cause)}). ${advice}`,
    );
  }
}
