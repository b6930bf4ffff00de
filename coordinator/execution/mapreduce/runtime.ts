import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { packagePath, runAll, SpringbokError, springbokVersion } from '../../../base/index.ts';
import {
  makePrivateDirectory,
  renameUnlessTaken,
  storageContext,
  storageFor,
  UNRESTRICTED,
  writePrivateFile,
} from '../../../connectors/index.ts';
import type { ScopeOptions } from '../scope-options.ts';
import { type ArchiveEntry, dependenciesOf, entriesOf } from './package-files.ts';

interface Archive {
  /** Changes with the contents. */
  readonly name: string;
  /** The link to the archive in a task's folder. */
  readonly link: string;
  entries(): Promise<ArchiveEntry[]>;
}

const MAP_ENTRY = 'dist/impalad/mapreduce/map-main.js';
const NODE = '.bin/node';
/** The two archives are unpacked far apart. Only by their links does the code find its dependencies beside it. */
export const MAPPER_COMMAND = `node_modules/${NODE} --preserve-symlinks --preserve-symlinks-main springbok/${MAP_ENTRY}`;

const ROOT = packagePath('.');

function digestOf(parts: ReadonlyArray<string | Buffer>): string {
  return parts
    .reduce((hash, part) => hash.update(part), createHash('sha256'))
    .digest('hex')
    .slice(0, 16);
}

async function codeArchive(): Promise<Archive> {
  if (!existsSync(join(ROOT, MAP_ENTRY))) {
    throw new SpringbokError('NOT_FOUND', `MapReduce ships the built package. Run npm run build in '${ROOT}'`);
  }
  const entries: ArchiveEntry[] = [
    ['package.json', join(ROOT, 'package.json')],
    ...(await entriesOf(join(ROOT, 'dist'), 'dist')),
  ];
  const parts: Array<string | Buffer> = [];
  for (const [name, path] of entries) parts.push(name, await readFile(path));
  const name = `springbok-${springbokVersion()}-${digestOf(parts)}`;
  return { name, link: 'springbok', entries: async () => entries };
}

async function nodeArchive(): Promise<Archive> {
  const packages = await dependenciesOf(ROOT);
  const digest = digestOf(packages.map(({ target, version }) => `${target}@${version} `));
  return {
    name: `node-${process.version}-${process.platform}-${process.arch}-${digest}`,
    link: 'node_modules',
    async entries(): Promise<ArchiveEntry[]> {
      const files = await Promise.all(packages.map(({ folder, target }) => entriesOf(folder, target)));
      return [[NODE, process.execPath], ...files.flat()];
    },
  };
}

async function writeArchive(entries: readonly ArchiveEntry[], path: string, signal: AbortSignal): Promise<void> {
  const tar = pack();
  const addFiles = async (): Promise<void> => {
    for (const [name, source] of entries) tar.entry({ name, mode: 0o755 }, await readFile(source, { signal }));
    tar.finalize();
  };
  const written = pipeline(tar, createGzip({ level: 1, chunkSize: 2 ** 20 }), createWriteStream(path), { signal });
  await Promise.all([written, addFiles().catch((error: Error) => tar.destroy(error))]);
}

/**
 * Puts Node, the dependencies and this package on HDFS, unless they are there. Gives Hadoop's `-archives` list.
 * An archive is in `scratch` until it is whole, and then stays in `directory` for later queries.
 */
export async function shipRuntime(
  directory: string,
  scratch: string,
  { coordinator, tell }: ScopeOptions,
  querySignal: AbortSignal,
): Promise<string> {
  const archives = await Promise.all([nodeArchive(), codeArchive()]);
  const links = await runAll(archives, querySignal, async ({ name, link, entries }, signal) => {
    const location = `${directory}/${name}.tar.gz`;
    if (await (await storageFor(location)).stat(location, storageContext(signal, UNRESTRICTED)))
      return `${location}#${link}`;
    tell(`Copying ${name} to HDFS, once for this version`);
    const [path, partial] = [join(coordinator.worker.scratchDirectory, randomUUID()), `${scratch}/${name}`];
    try {
      await writeArchive(await entries(), path, signal);
      await writePrivateFile(partial, (await stat(path)).size, () => createReadStream(path), signal);
    } finally {
      await rm(path, { force: true });
    }
    await makePrivateDirectory(directory, signal);
    // YARN fails the jobs whose archive is replaced under them.
    await renameUnlessTaken(partial, location, signal);
    return `${location}#${link}`;
  });
  return links.join(',');
}
