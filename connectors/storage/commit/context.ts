import type { StorageContext } from '../storage.ts';

export interface CommitContext extends StorageContext {
  /** The local folder in which running queries pin what they read. Without it, a commit keeps no file for them. */
  readonly pinDirectory?: string | undefined;
  /** The id under which the statement has claimed its turn, if it has. */
  readonly turn?: string | undefined;
}
