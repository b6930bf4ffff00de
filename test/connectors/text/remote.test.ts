import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { emptyScanMetrics } from '../../../connectors/storage/scan-metrics.ts';
import { requireService } from '../../services/index.ts';
import { removeFromS3, uploadToS3 } from '../../support/upload.ts';
import { Harness, useHarness } from '../harness.ts';

const planner = useHarness();

test('a daemon fetches only its own piece of a file on S3, with its quoted line breaks', async () => {
  const env = await requireService('s3');
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const bucket = `s3://text-${randomUUID()}`;
  const rows = Array.from({ length: 50_000 }, (_, id) => `${id},"one\n${id},two\n"\n`);
  await uploadToS3(env, planner.write('notes.csv', `id,note\n${rows.join('')}`), `${bucket}/notes.csv`);
  const daemon = await new Harness().open();
  onTestFinished(async () => {
    await daemon.close();
    await removeFromS3(env, bucket);
    vi.unstubAllEnvs();
  });

  const table = await planner.files(`${bucket}/notes.csv`, { piece_size: 200_000 });
  const plan = await planner.plan(table);
  expect(plan.splits.length).toBeGreaterThan(2);
  let count = 0;
  for (const split of plan.splits) {
    const metrics = emptyScanMetrics();
    const sql = "SELECT count(*)::INT n, min(id)::INT first FROM scan WHERE note = E'one\\n' || id || E',two\\n'";
    const [{ n, first }] = await daemon.readSplits(table, plan, [split], { metrics, sql });
    expect([first, metrics.bytesRead.s3?.remote]).toEqual([count, split.bytes]);
    count += n as number;
  }
  expect(count).toBe(50_000);
});
