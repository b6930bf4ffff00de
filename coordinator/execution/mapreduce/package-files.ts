import { existsSync } from 'node:fs';
import { readdir, readFile, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, posix, sep } from 'node:path';

interface Manifest {
  readonly version: string;
  readonly dependencies?: object;
  readonly optionalDependencies?: object;
  readonly peerDependencies?: object;
}

export interface InstalledPackage {
  readonly folder: string;
  /** Where it goes, under a `node_modules` folder. */
  readonly target: string;
  readonly version: string;
}

/** A file's name in an archive, and its path here. */
export type ArchiveEntry = readonly [name: string, path: string];

const NEVER_RUN = /\.(map|md|[cm]?ts)$/;

async function manifestIn(folder: string): Promise<Manifest> {
  return JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
}

async function locate(name: string, dependent: string): Promise<string | undefined> {
  // Not by `name`, which has no search path if Node has a module of that name.
  const searched = createRequire(join(dependent, 'package.json')).resolve.paths('any-package') ?? [];
  const folder = searched.map((parent) => join(parent, name)).find((path) => existsSync(join(path, 'package.json')));
  return folder && realpath(folder);
}

/** The places where Node would look for `name` from the package at `target`, nearest first. */
function searchedTargets(name: string, target: string): string[] {
  const owners = target ? target.split('/node_modules/') : [];
  return [...owners, ''].map((_, up) => [...owners.slice(0, owners.length - up), name].join('/node_modules/'));
}

/** All that a package needs at run time, wherever npm or pnpm has put it, laid out as one tree without links. */
export async function dependenciesOf(root: string): Promise<InstalledPackage[]> {
  const placed = new Map<string, InstalledPackage>();
  const queue = [{ folder: root, target: '' }];
  for (const dependent of queue) {
    const { dependencies, optionalDependencies, peerDependencies } = await manifestIn(dependent.folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const folder = /^(@types\/|typescript$)/.test(name) ? undefined : await locate(name, dependent.folder);
      const targets = searchedTargets(name, dependent.target);
      const visible = targets.map((target) => placed.get(target)).find(Boolean);
      if (!folder || visible?.folder === folder) continue;
      const target = visible ? (targets[0] as string) : name;
      placed.set(target, { folder, target, version: (await manifestIn(folder)).version });
      queue.push({ folder, target });
    }
  }
  return [...placed.values()];
}

/** The files that may be needed at run time, without those of nested packages. */
export async function entriesOf(folder: string, target: string): Promise<ArchiveEntry[]> {
  const entries: ArchiveEntry[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [name, path] = [posix.join(target, entry.name), folder + sep + entry.name];
    if (entry.isDirectory() && entry.name !== 'node_modules') entries.push(...(await entriesOf(path, name)));
    if (entry.isFile() && !NEVER_RUN.test(name)) entries.push([name, path]);
  }
  return entries;
}
