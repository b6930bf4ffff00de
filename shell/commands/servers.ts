import { messageOf, type SessionOptions, startCoordinator } from '../../coordinator/index.ts';
import { PROTOCOL_NAMES, PROTOCOLS } from '../../coordinator/servers/protocols.ts';
import { collectGarbageLessOften, createLog, type ListenOptions, type Log, startImpalad } from '../../impalad/index.ts';
import { type CoordinatorOptions, engineOptionsOf, type ImpaladOptions, type ServerOptions } from '../options.ts';
import { untilStopped, whenAborted } from '../stop-signals.ts';
import { readPem } from '../text-file.ts';

/** After this, the queries that still use a stopping daemon run its part again elsewhere. */
const DRAIN_LIMIT_MS = 60_000;
const CLOSE_LIMIT_MS = 5000;

async function commonSettings(options: ServerOptions): Promise<SessionOptions & ListenOptions> {
  const { host, port, secret, disable_tls } = options;
  // All that a server writes holds other people's rows, the files that the kernel spills included.
  process.umask(0o077);
  const cert = await readPem(options.tls_cert, 'TLS certificate');
  const key = await readPem(options.tls_key, 'TLS key');
  const ca = await readPem(options.ca_cert, 'CA certificate');
  const secretFiles = [options.config, options.tls_key].filter((path) => path !== undefined);
  const tls = { cert, key, ca, disableTls: disable_tls };
  return { ...engineOptionsOf(options), host, port, secret, secretFiles, ...tls };
}

/** All that a server says is an entry of its log, so that a program can read every line. */
async function serve(
  { log_format, log_level }: ServerOptions,
  work: (log: Log, stopping: AbortSignal) => Promise<void>,
  cleanUpMs?: number,
): Promise<void> {
  collectGarbageLessOften();
  const log = createLog({ format: log_format, level: log_level, write: (line) => process.stderr.write(line) });
  await untilStopped((stopping) => work(log, stopping), cleanUpMs).catch((error: unknown) => {
    if (log_format !== 'json') throw error;
    log(messageOf(error), { event: 'failed', level: 'error' });
    process.exitCode = 1;
  });
}

export function runCoordinator(options: CoordinatorOptions): Promise<void> {
  return serve(options, async (log, stopping) => {
    const admission = { maxRunning: options.max_running_queries, maxQueued: options.max_queued_queries };
    const { allow, allow_write: allowWrite, users } = options;
    const ports = Object.fromEntries(PROTOCOL_NAMES.map((name) => [`${name}Port`, options[`${name}Port`]]));
    const common = await commonSettings(options);
    const coordinator = await startCoordinator({ ...common, ...ports, admission, allow, allowWrite, log, users });
    const host = coordinator.host.includes(':') ? `[${coordinator.host}]` : coordinator.host;
    log(`Coordinator listening on ${host}:${coordinator.port}`, { event: 'listening' });
    for (const name of PROTOCOL_NAMES) {
      const port = coordinator[`${name}Port`];
      if (port) log(`${PROTOCOLS[name].title} protocol on ${host}:${port}`, { event: `${name}_listening` });
    }
    log(`The web page is at ${coordinator.url}`, { event: 'web_page' });
    if (!allow?.length && !allowWrite?.length) {
      log('Clients can read no file or URL. --allow PATH_OR_URL opens one', {
        event: 'nothing_allowed',
        level: 'warn',
      });
    }
    await whenAborted(stopping);
    await coordinator.close();
  });
}

export async function runImpalad(options: ImpaladOptions): Promise<void> {
  const { coordinator, datanode } = options;
  if (!coordinator) throw new Error('A daemon needs its coordinator: give --coordinator HOST:PORT');
  const work = async (log: Log, stopping: AbortSignal): Promise<void> => {
    const impalad = await startImpalad({ ...(await commonSettings(options)), coordinator, dataNode: datanode, log });
    log(`Daemon listening on ${new URL(impalad.url).host}`, { event: 'listening' });
    try {
      await Promise.race([impalad.running, whenAborted(stopping)]);
      log('Draining: finishing the queries that use this daemon', { event: 'draining' });
      await impalad.drain(AbortSignal.timeout(DRAIN_LIMIT_MS));
    } finally {
      await impalad.close();
    }
  };
  await serve(options, work, DRAIN_LIMIT_MS + CLOSE_LIMIT_MS);
}
