import { messageOf } from '../base/index.ts';
import { collectGarbageLessOften } from './heap-growth.ts';
import { type Impalad, type ImpaladOptions, startImpalad } from './service.ts';

// The entry of a daemon that lives as long as its parent. The channel closes however the parent ends, kill -9 included.

const CLOSE_DEADLINE_MS = 2000;

let impalad: Promise<Impalad> | undefined;

async function stop(): Promise<void> {
  // An ordinary exit waits for kernel calls that are still running.
  setTimeout(() => process.kill(process.pid, 'SIGKILL'), CLOSE_DEADLINE_MS);
  await impalad?.then((started) => started.close()).catch(() => undefined);
  process.exit();
}

// Ctrl-C reaches the whole process group, and only the parent knows what it should stop.
process.on('SIGINT', () => undefined);
process.once('SIGTERM', stop);
process.once('disconnect', stop);
process.once('message', (options: ImpaladOptions) => {
  collectGarbageLessOften();
  impalad = startImpalad(options);
  impalad.then(({ running }) => running).catch((error: unknown) => process.send?.(messageOf(error), stop));
});
if (!process.connected) void stop();
