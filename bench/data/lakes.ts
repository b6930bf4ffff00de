import { cpSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Session } from '../../coordinator/index.ts';
import { runLakeSpark } from '../../test/services/spark/lakes.ts';
import { cachedFolder } from '../../test/services/support/cache.ts';
import { ask } from '../../test/support/answers.ts';

/** One row in a hundred, scattered over every file. */
export const IS_DELETED = 'l_partkey % 100 = 7';

/** Spark's Iceberg and Delta tables over copies of the same Parquet files, whole and with deletes beside the files. */
export async function lakesOver(files: string): Promise<Record<`${'iceberg' | 'delta'}${'' | '_deleted'}`, string>> {
  const placesIn = (folder: string) => ({
    iceberg: join(folder, 'iceberg/db/whole'),
    iceberg_deleted: join(folder, 'iceberg/db/deleted'),
    delta: join(folder, 'delta'),
    delta_deleted: join(folder, 'delta_deleted'),
  });
  const root = await cachedFolder(`bench-lakes-${basename(dirname(files))}`, async (folder) => {
    const { delta, delta_deleted: deleted } = placesIn(folder);
    for (const copy of [delta, deleted]) cpSync(files, copy, { recursive: true });
    await runLakeSpark(folder, [
      ...['whole', 'deleted'].flatMap((name) => [
        `CREATE TABLE ice.db.${name} USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS SELECT * FROM parquet.\`${files}\` LIMIT 0`,
        `CALL ice.system.add_files('db.${name}', '\`parquet\`.\`${files}\`')`,
      ]),
      `DELETE FROM ice.db.deleted WHERE ${IS_DELETED}`,
      ...[delta, deleted].map((copy) => `CONVERT TO DELTA parquet.\`${copy}\``),
      `ALTER TABLE delta.\`${deleted}\` SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`,
      `DELETE FROM delta.\`${deleted}\` WHERE ${IS_DELETED}`,
    ]);
  });
  return placesIn(root);
}

export const PARTITIONS = 5000;
const FILES_IN_PARTITION = 10;

/** Ten rows for each partition, in each commit. */
export const eventsOf = (first: number, end: number): string =>
  `SELECT i AS id, CAST(i % ${PARTITIONS} AS INT) AS shop, i % 97 AS amount FROM range(${first * 10 * PARTITIONS}, ${end * 10 * PARTITIONS}) r(i)`;
export const ALL_EVENTS = eventsOf(0, FILES_IN_PARTITION);

/** An Iceberg table of 50,000 files. Every manifest has files of every partition, so none can be skipped. */
export async function manyFiles(): Promise<string> {
  const root = await cachedFolder(`bench-lakes-${PARTITIONS}-${FILES_IN_PARTITION}`, async (folder) => {
    const session = await Session.open({ threads: 1 });
    try {
      await ask(
        session,
        `CREATE TEMPORARY TABLE events (id BIGINT, shop INT, amount BIGINT) PARTITIONED BY SPEC (shop) STORED AS ICEBERG LOCATION '${folder}/events'`,
      );
      for (let commit = 0; commit < FILES_IN_PARTITION; commit++)
        await ask(session, `INSERT INTO events ${eventsOf(commit, commit + 1)}`);
    } finally {
      await session.close();
    }
  });
  return join(root, 'events');
}
