import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { afterAll, expect, test } from 'vitest';
import { messageOf } from '../../base/index.ts';
import { hashToken } from '../../coordinator/access/credentials.ts';
import { Logins } from '../../coordinator/access/logins.ts';
import { Engine } from '../../coordinator/engine.ts';
import { textRowsOf } from '../../coordinator/results/printer.ts';
import { CatalogSearch } from '../../coordinator/servers/kit/catalog-search.ts';
import { type Connection, serveProtocol } from '../../coordinator/servers/kit/socket-server.ts';
import { statementWork, tryToParse } from '../../coordinator/servers/kit/statement-work.ts';
import { DEFAULT_SETTINGS } from '../../coordinator/settings.ts';

/** A protocol of lines, made of the kit alone: a token, and then statements. `tables` lists the temporary tables. */
async function converse(connection: Connection) {
  const { socket, logins, signal } = connection;
  const reply = (value: unknown) => connection.send(Buffer.from(`${JSON.stringify(value)}\n`));
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const client = connection.admit(await logins.identifyAny('', (await lines.next()).value, { socket, signal }));
  const owner = await client.openSession(DEFAULT_SETTINGS);
  const answer = async (sql: string) => {
    if (sql === 'tables')
      return new CatalogSearch(owner.session, { schema: 'temp' }, signal, expect.unreachable).tables();
    const work = statementWork(owner.session, sql, { statement: tryToParse(sql, 'standard'), output: 'text' });
    const { operation } = await owner.start(work, (started) => started.untilReady());
    const page = await operation.fetch(2);
    owner.closeOperation(operation);
    return page.flatMap(({ batch, start, end }) => textRowsOf(batch).slice(start, end));
  };
  for await (const line of lines) await reply(await answer(line).catch(messageOf));
}

const principals: unknown[] = [];
const engine = await Engine.start({
  memory: '512MB',
  watch: ({ principal }, items) => principals.push(principal) && items,
});
const logins = new Logins('a secret', { ana: { token: hashToken('a token') } });
const server = await serveProtocol(
  { title: 'Lines', clients: '', load: async () => ({ converse }) },
  engine,
  logins,
  {},
);
afterAll(async () => {
  await server.close();
  await engine.close();
});

test('a new protocol gets logins, sessions, pages of rows and listings from the kit', async () => {
  const socket = connect(server.port, '127.0.0.1');
  const replies = createInterface({ input: socket })[Symbol.asyncIterator]();
  const ask = async (line: string) => socket.write(`${line}\n`) && JSON.parse((await replies.next()).value);
  socket.write('a token\n');
  expect(await ask('CREATE TEMP TABLE numbers AS FROM range(5) t(n)')).toEqual([]);
  expect(await ask('FROM numbers ORDER BY n DESC')).toEqual([['4'], ['3']]);
  expect(await ask('tables')).toMatchObject([{ schema: 'temp', table: 'numbers', kind: 'TABLE' }]);
  expect(await ask("SELECT error('ran aground')")).toMatch(/ran aground/);
  expect(principals).toEqual(principals.map(() => ({ kind: 'user', name: 'ana' })));
  await once(socket.end(), 'close');
});
