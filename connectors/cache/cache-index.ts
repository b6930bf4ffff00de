import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { basename, join } from 'node:path';
import type { Piece } from './checksums.ts';
import type { LockedFolder } from './folder-lock.ts';
import { seal, unseal } from './sealed-json.ts';
import { SparseFile } from './sparse-file.ts';

const INDEX_NAME = 'index-2';
const CLOCK_TOLERANCE_MS = 5000;

interface Index {
  readonly bootTime: number;
  /** The least recently used first. */
  readonly files: ReadonlyArray<{
    readonly key: string;
    readonly name: string;
    readonly size: number;
    readonly modified: number | undefined;
    readonly pieces: readonly Piece[];
  }>;
}

const bootTime = (): number => Date.now() - uptime() * 1000;
const modifiedTime = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

/** Written only on a clean close, so that nothing in the folder is trusted after a crash. */
export function saveIndex(folder: LockedFolder, files: readonly SparseFile[]): void {
  const index: Index = {
    bootTime: bootTime(),
    files: files
      .filter(({ checksums }) => !checksums.hasFailed)
      .map(({ key, path, size, checksums }) => {
        return { key, name: basename(path), size, modified: modifiedTime(path), pieces: checksums.pieces };
      }),
  };
  writeFileSync(join(folder.path, INDEX_NAME), seal(index), { mode: 0o600 });
}

/** Gives the files that the index vouches for, and deletes all others and the index itself. */
export function takeIndex(folder: LockedFolder): SparseFile[] {
  const names = readdirSync(folder.path);
  const index = names.includes(INDEX_NAME)
    ? unseal<Index>(readFileSync(join(folder.path, INDEX_NAME), 'utf8'))
    : undefined;
  // Files are never synced to disk, so after a power cut they may have holes that the index does not know of.
  const trusted = index && Math.abs(index.bootTime - bootTime()) < CLOCK_TOLERANCE_MS ? index.files : [];
  const files = trusted.filter(({ name, modified }) => modifiedTime(join(folder.path, name)) === modified);
  const kept = new Set([folder.lockName, ...files.map(({ name }) => name)]);
  for (const name of names) {
    if (!kept.has(name)) rmSync(join(folder.path, name), { force: true, recursive: true });
  }
  return files.map(({ key, name, size, pieces }) => new SparseFile(key, join(folder.path, name), size, pieces));
}
