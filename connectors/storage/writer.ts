import type { StorageContext } from './storage.ts';

/** Bytes, or a file of this process's own. */
export type Content = Uint8Array | { readonly path: string; readonly size: number };

/**
 * `direct`: the file may show before it is whole. In the other modes it appears whole or
 * not at all, and of several that create one name at once, exactly one succeeds.
 */
export type PutMode = 'direct' | 'create' | 'replace';

/** Changes a storage. Each call may be repeated, or made by two processes at once. Missing folders above are made. */
export interface StorageWriter {
  /** False if the mode is `create` and the name is taken. A `direct` file's folder must exist. */
  put(location: string, content: Content, mode: PutMode, context: StorageContext): Promise<boolean>;
  /** False if there is no such file, as when it has been moved before. */
  move(location: string, target: string, context: StorageContext): Promise<boolean>;
  removeFile(location: string, context: StorageContext): Promise<void>;
  removeFolderIfEmpty(location: string, context: StorageContext): Promise<void>;
  removeTree(location: string, context: StorageContext): Promise<void>;
  /**
   * Moves a file or folder, if it is there, to the user's trash, or deletes it if the storage's trash is off.
   * In the trash it has the path of `original`, by default its own.
   */
  trash?(location: string, context: StorageContext, original?: string): Promise<void>;
  /** For storage with a trash: whether what is removed from these folders can go to a trash of the user's. */
  hasTrash?(folders: readonly string[], context: StorageContext): Promise<boolean>;
  /** An ordinary folder. On an object store, an empty object marks it. */
  makeFolder(location: string, context: StorageContext): Promise<void>;
  /** A folder that is open to all who may write its parent. With a `model`, the folder is only as open as the model. */
  makeSharedFolder(location: string, context: StorageContext, model?: string): Promise<void>;
  /** Throws if it can be told beforehand that files cannot be put in this folder, which need not exist yet. */
  checkWritable(folder: string, context: StorageContext): Promise<void>;
  /** Throws if a sticky bit keeps the user from removing these files or folders. */
  checkRemovable(locations: readonly string[], context: StorageContext): Promise<void>;
}

export function sizeOf(content: Content): number {
  return content instanceof Uint8Array ? content.length : content.size;
}
