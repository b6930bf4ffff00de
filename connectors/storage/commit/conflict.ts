import { SpringbokError } from '../../../base/errors.ts';

/** Another statement came first. This one has changed nothing, and may run again. */
export class Conflict extends SpringbokError {
  /** The folder that the two contend for. */
  readonly root: string | undefined;

  constructor(message: string, root?: string) {
    super('UNAVAILABLE', message);
    this.root = root;
  }
}
