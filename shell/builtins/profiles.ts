import { counted, countText, sizeText, sumBy } from '../../base/index.ts';
import type { QueryProfile } from '../../coordinator/index.ts';
import { printOwnTable } from '../output/formats.ts';
import { print } from '../output/standard-output.ts';
import type { Builtin, BuiltinContext } from '../shell.ts';
import { printableLines } from '../terminal/printable.ts';

function lastProfile(argument: string, { shell }: BuiltinContext): QueryProfile {
  if (argument) throw new Error('It takes no argument, and is about the last query. See also EXPLAIN ANALYZE query');
  if (!shell.lastProfile) throw new Error('No query has run to its end yet');
  return shell.lastProfile;
}

export const profile: Builtin = (argument, context) =>
  print([`${printableLines(lastProfile(argument, context).plan.join('\n'))}\n`], context.signal);

/** A fragment whose most time or rows are far above its mean has skew. */
export const summary: Builtin = async (argument, context) => {
  const last = lastProfile(argument, context);
  const { fragments, daemons, engine, rows, elapsedMs, queuedMs, bytesShuffled, retries } = last;
  const { signal } = context;
  const fragmentRows = fragments.map(({ id, daemons: parts, ...all }) => [
    String(id),
    ...[
      parts.length,
      sumBy(parts, (part) => part.elapsedMs) / Math.max(1, parts.length),
      all.elapsedMs,
      all.rows,
      Math.max(0, ...parts.map((part) => part.rows)),
    ].map(countText),
    sizeText(all.bytesSent),
  ]);
  await printOwnTable(['fragment', 'daemons', 'mean ms', 'most ms', 'rows', 'most rows', 'sent'], fragmentRows, signal);
  const daemonRows = daemons.map(({ name, cpuMs, rowsScanned, bytesRead: { local, remote, cached } }) => [
    name,
    ...[cpuMs, rowsScanned].map(countText),
    ...[local, remote, cached].map(sizeText),
  ]);
  await printOwnTable(['daemon', 'CPU ms', 'rows scanned', 'local', 'remote', 'cached'], daemonRows, signal);
  const time = `${countText(elapsedMs)} ms (${countText(queuedMs)} queued)`;
  const costs = `Shuffled: ${sizeText(bytesShuffled)}. Retries: ${retries}`;
  await print([`${counted(rows, 'row')} in ${time} on ${engine}. ${costs}\n`], signal);
};
