import { DataType, type Field, type RecordBatch } from 'apache-arrow';
import { messageOf, type Session } from '../../coordinator/index.ts';
import { Fingerprint } from './fingerprint.ts';
import type { BenchQuery } from './query-files.ts';

/** Up to this size a result is fingerprinted after its clock has stopped. A larger one cannot be held. */
const MAX_HELD_BYTES = 64e6;

export interface QueryRecord extends BenchQuery {
  first?: { readonly ms: number; readonly answer: Fingerprint };
  readonly runsMs: number[];
  failure?: string;
}

const holdsFloats = ({ type }: Field): boolean => DataType.isFloat(type) || (type.children ?? []).some(holdsFloats);

async function timeQuery(session: Session, sql: string, signal: AbortSignal): Promise<Required<QueryRecord>['first']> {
  const answer = new Fingerprint();
  const held: RecordBatch[] = [];
  let heldBytes = 0;
  const digestHeld = (): void => {
    for (const batch of held.splice(0)) answer.add(batch, batch.schema.fields.map(holdsFloats));
    heldBytes = 0;
  };
  const start = performance.now();
  for await (const event of session.execute(sql, { signal })) {
    if (event.kind !== 'batch') continue;
    held.push(event.batch);
    heldBytes += event.batch.data.byteLength;
    if (heldBytes > MAX_HELD_BYTES) digestHeld();
  }
  const ms = performance.now() - start;
  digestHeld();
  return { ms, answer };
}

/** Runs the query once more, unless it has failed before. */
export async function runOnce(session: Session, record: QueryRecord, signal: AbortSignal): Promise<void> {
  if (record.failure) return;
  try {
    const run = await timeQuery(session, record.sql, signal);
    const difference = record.first && run.answer.differenceFrom(record.first.answer);
    if (difference) record.failure ??= `The answer differs between runs: ${difference}`;
    else if (record.first) record.runsMs.push(run.ms);
    else record.first = run;
  } catch (error) {
    if (signal.aborted) throw error;
    record.failure ??= messageOf(error);
  }
}

/** Each client runs every query `runs` times, and starts at another one. Gives the time that all of them took. */
export async function runClients(
  session: Session,
  records: readonly QueryRecord[],
  { runs, clients }: { readonly runs: number; readonly clients: number },
  signal: AbortSignal,
  onProgress: () => void,
): Promise<number> {
  const start = performance.now();
  await Promise.all(
    Array.from({ length: clients }, async (_, client) => {
      const offset = Math.floor((client * records.length) / clients);
      for (let turn = 0; turn < runs * records.length; turn++) {
        await runOnce(session, records[(offset + turn) % records.length] as QueryRecord, signal);
        onProgress();
      }
    }),
  );
  return performance.now() - start;
}
