import { rmSync } from 'node:fs';
import { afterAll, expect, it } from 'vitest';
import { Session } from '../../coordinator/index.ts';
import { ask } from '../support/answers.ts';
import { withTables, writeSampleTables } from '../support/sample-tables.ts';

// Each plan is kept in plans/. After a change that is meant, `npx vitest run test/planner -u` writes them anew.
const QUERIES = {
  'scan-with-pushdown': "SELECT id FROM {sales} WHERE day >= '2024-08-01' AND note LIKE '%7' LIMIT 5",
  'broadcast-join':
    'SELECT region, avg(amount) FROM {sales} JOIN {customers} USING (customer) WHERE region < 3 GROUP BY region ORDER BY 2 DESC LIMIT 2',
  'shuffle-join-reuses-its-partitioning':
    'SET join_distribution = shuffle; SELECT id, count(*), max(sum(amount)) OVER (PARTITION BY id, reason) FROM {sales} JOIN {returns} USING (id) GROUP BY id, reason',
  'preserved-side-is-never-broadcast':
    'SET join_distribution = broadcast; SELECT name, count(id) FROM {customers} LEFT JOIN {sales} USING (customer) GROUP BY name',
  'not-in-is-never-shuffled':
    'SET join_distribution = shuffle; SELECT id FROM {sales} WHERE customer NOT IN (SELECT customer FROM {returns})',
  'full-join-without-keys': 'SELECT name, label FROM {customers} c FULL JOIN {products} p ON c.customer < p.parent',
  'distinct-aggregates': 'SELECT count(DISTINCT id), count(DISTINCT note), sum(amount) FROM {sales}',
  'holistic-aggregate': 'SELECT customer, median(amount) FROM {sales} GROUP BY customer',
  'full-sort': 'SELECT id FROM {sales} ORDER BY note, id DESC',
  'sort-reuses-its-ranges': 'SELECT id, rank() OVER (ORDER BY note) FROM {sales} ORDER BY note, id',
  'unnest-with-ordinality': 'SELECT id, tag, place FROM {sales}, unnest(tags) WITH ORDINALITY t(tag, place)',
  'set-operation': 'SELECT id FROM {sales} EXCEPT SELECT id FROM {returns}',
  'small-side-is-read-by-each-daemon':
    'SET shortcuts = true; SELECT region, sum(amount) FROM {sales} JOIN {customers} USING (customer) WHERE region < 3 GROUP BY region ORDER BY 2',
  'unknown-shape': 'SELECT id FROM {returns} LIMIT (SELECT max(product) FROM {products})',
};

const folder = await writeSampleTables();
const session = await Session.open({ daemons: 3 });
afterAll(async () => {
  await session.close();
  rmSync(folder, { recursive: true });
});

it.each(Object.entries(QUERIES))('%s', async (name, script) => {
  const [query, setting = 'RESET join_distribution'] = script.split('; ').reverse();
  await ask(session, 'RESET ALL');
  // The sample tables are so small that shortcuts would hide the plans for large ones.
  await ask(session, 'SET shortcuts = false');
  await ask(session, setting);
  const { rows } = await ask(session, `EXPLAIN ${withTables(query, folder)}`);
  const plan = rows.join('\n').replaceAll(`${folder}/`, '');
  await expect(`${script}\n\n${plan}\n`).toMatchFileSnapshot(`plans/${name}.txt`);
});
