import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packagePath, Semaphore, SpringbokError, throwIfCancelled, untilAborted } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { checkUnpackedSize, MAX_HEAP_MEGABYTES, tooLarge } from './limits.ts';
import type { ExcelOptions } from './options.ts';
import type { WorkerReply, WorkerRequest } from './protocol.ts';

/** Long enough for the next workbook of a folder to find the thread warm, and short enough to give its heap back. */
const IDLE_MILLISECONDS = 2000;

/** A parsed workbook takes several times its unpacked size, so few are parsed at once. */
const threads = new Semaphore(2);
const idleThreads = new Map<Worker, NodeJS.Timeout>();

const ENTRY = 'connectors/formats/excel/worker/main';

function startThread(): Worker {
  const options = { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES } };
  if (!import.meta.url.endsWith('.ts')) return new Worker(packagePath(`dist/${ENTRY}.js`), options);
  // Run from source, a thread does not inherit its parent's TypeScript loader.
  const loader = JSON.stringify(import.meta.resolve('tsx/esm/api'));
  const entry = JSON.stringify(new URL('./worker/main.ts', import.meta.url));
  const start = `import(${loader}).then(({ register }) => { register(); return import(${entry}); })`;
  return new Worker(start, { ...options, eval: true });
}

function takeThread(): Worker {
  for (const [thread, timer] of idleThreads) {
    clearTimeout(timer);
    idleThreads.delete(thread);
    thread.ref();
    return thread;
  }
  return startThread();
}

function keepThread(thread: Worker): void {
  const end = (): void => {
    idleThreads.delete(thread);
    void thread.terminate();
  };
  thread.unref();
  idleThreads.set(thread, setTimeout(end, IDLE_MILLISECONDS).unref());
}

async function exchange(request: WorkerRequest, signal: AbortSignal): Promise<WorkerReply> {
  throwIfCancelled(signal);
  const thread = takeThread();
  try {
    thread.postMessage(request);
    const [reply] = await once(thread, 'message', { signal });
    keepThread(thread);
    return reply;
  } catch (error) {
    await thread.terminate();
    throwIfCancelled(signal);
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw tooLarge(request.location, 'reading it ran out of memory');
  }
}

/** Parses a workbook on another thread, which a cancellation ends. */
export async function askParser(
  file: FileInfo,
  options: ExcelOptions | undefined,
  context: ReadContext,
): Promise<WorkerReply> {
  checkUnpackedSize(file.location, file.size);
  const path = await context.cache.fetch(file, undefined, context);
  const turn = threads.run(() => exchange({ path, location: file.location, options }, context.signal));
  const reply = await untilAborted(turn, context.signal).finally(() => throwIfCancelled(context.signal));
  if (reply.error) throw new SpringbokError(reply.error.code, reply.error.message);
  return reply;
}
