import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MongoClient } from 'mongodb';
import type { ServiceEnv } from '../services/index.ts';
import { removeFromHdfs, removeFromS3, uploadToHdfs, uploadToS3 } from '../support/upload.ts';

export type SixSourcesEnv = ServiceEnv<'hdfs'> & ServiceEnv<'s3'> & ServiceEnv<'mongodb'>;

/** Two row groups of each file straddle blocks. Their far parts stay under a tenth of it, wherever the replicas fall. */
export const BLOCK_SIZE = 640 * 1024;

export function sixSourceJoin({ orders, customers, returns, rates = "read_excel('rates.xlsx', sheet => '2026')" }) {
  return `SELECT c.segment, r.region, count(*) AS orders, count(DISTINCT p.category) AS categories,
       count(x.reason) AS returned, round(sum(o.total * f.rate::DECIMAL(8, 4)), 2) AS revenue_eur
FROM ${orders} o
JOIN ${customers} c ON c.id = o.customer_id
JOIN 'regions.csv' r USING (region_id)
JOIN 'products.json' p USING (product_id)
JOIN ${rates} f USING (currency)
LEFT JOIN ${returns} x USING (order_id)
WHERE o.quarter >= 2 AND p.category <> 'Toys'
GROUP BY ALL
ORDER BY revenue_eur DESC, c.segment, r.region`;
}

/** Places on the real servers, under a name of their own, for the sample data of `folder`. */
export function sixSources(env: SixSourcesEnv, folder: string) {
  const name = `shop${randomUUID().slice(0, 8)}`;
  const withMongo = (work: (client: MongoClient) => Promise<unknown>) => {
    const client = new MongoClient(env.TEST_MONGODB_URL);
    return work(client).finally(() => client.close());
  };
  return {
    hdfsFolder: `/${name}`,
    sources: { mongo: env.TEST_MONGODB_URL },
    sql: sixSourceJoin({
      orders: `'hdfs:///${name}/orders'`,
      customers: `mongo.${name}.customers`,
      returns: `'s3://${name}/returns/*.jsonl.gz'`,
    }),
    async load() {
      const lines = (await readFile(join(folder, 'customers.jsonl'), 'utf8')).trim().split('\n');
      const customers = lines.map((line) => JSON.parse(line));
      // With two replicas on three DataNodes, a daemon is beside only two thirds of the blocks.
      await uploadToHdfs(env, join(folder, 'orders'), `/${name}/orders`, { blockSize: BLOCK_SIZE, replication: 2 });
      await uploadToS3(env, join(folder, 'returns'), `s3://${name}/returns`);
      await withMongo((client) => client.db(name).collection('customers').insertMany(customers));
    },
    remove: () =>
      Promise.allSettled([
        removeFromHdfs(env, `/${name}`),
        removeFromS3(env, `s3://${name}`),
        withMongo((client) => client.db(name).dropDatabase()),
      ]),
  };
}
