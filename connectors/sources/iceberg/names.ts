import { invalid, SpringbokError } from '../../../base/index.ts';
import type { PlanContext } from '../../contracts/context.ts';
import { checkMayWrite } from '../../storage/access/access.ts';
import { Conflict } from '../../storage/commit/conflict.ts';
import { isLocal } from '../../storage/locations.ts';
import { currentSchema, currentSpec, type Metadata } from '../../tables/iceberg/metadata.ts';
import type { TableStore } from '../../tables/iceberg/table.ts';
import { definingUpdates } from '../../tables/iceberg/write/definition.ts';
import { blankMetadata, withUpdates } from '../../tables/iceberg/write/updates.ts';
import type { IcebergNames, SourceCatalog } from '../source.ts';
import type { Identifier, RestCatalog } from './catalog.ts';
import type { Call, Reply } from './client.ts';

/** The commit of a staged table must repeat all that the catalog has made of it. */
function updatesMaking(metadata: Metadata): unknown[] {
  return [
    { action: 'assign-uuid', uuid: metadata['table-uuid'] },
    { action: 'upgrade-format-version', 'format-version': metadata['format-version'] },
    { action: 'add-schema', schema: currentSchema(metadata), 'last-column-id': metadata['last-column-id'] },
    { action: 'set-current-schema', 'schema-id': -1 },
    { action: 'add-spec', spec: currentSpec(metadata) },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': { 'order-id': 0, fields: [] } },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-location', location: metadata.location },
    { action: 'set-properties', updates: metadata.properties },
  ];
}

export function namesIn(catalog: RestCatalog): IcebergNames {
  const taken = (identifier: Identifier): Conflict =>
    new Conflict(`Another statement made ${catalog.nameOf(identifier)} meanwhile`);
  const change = async (call: Call, identifier: Identifier, context: PlanContext): Promise<Reply> => {
    await catalog.checkWritable(context);
    const reply = await catalog.change(call, catalog.nameOf(identifier), context.signal);
    if (reply.status >= 300 && reply.status !== 409) throw catalog.client.failureOf(reply);
    return reply;
  };
  return {
    async create(path, { location, isStaged, ...defined }, context) {
      const identifier = catalog.identifierOf(path);
      const blank = { name: catalog.nameOf(identifier), location: '', origin: '', metadata: blankMetadata('') };
      const { metadata } = withUpdates(blank, definingUpdates(defined, blank.metadata));
      const body = {
        ...{ name: identifier.name, schema: currentSchema(metadata), 'partition-spec': currentSpec(metadata) },
        location: location && isLocal(location) ? `file://${location}` : location,
        'stage-create': isStaged,
        properties: { ...metadata.properties, 'format-version': String(metadata['format-version']) },
      };
      const tables = await catalog.pathOf(identifier.namespace, undefined, context.signal);
      const reply = await change({ method: 'POST', path: tables, body }, identifier, context);
      if (reply.status === 409) throw taken(identifier);
      const [table, store] = [await catalog.tableIn(reply, identifier), catalog.storeOf(identifier)];
      const commit: TableStore['commit'] = async (_, updates, own) =>
        (await catalog.commit(
          identifier,
          [{ type: 'assert-create' }],
          [...updatesMaking(table.metadata), ...updates],
          own,
        )) || Promise.reject(taken(identifier));
      return { table, store: isStaged ? { ...store, load: async () => table, commit } : store };
    },
    async drop(path, purges, context) {
      const { identifier, table: found } = await catalog.find(path, context);
      // The catalog deletes with rights of its own, which a server's client must not borrow.
      if (purges) await checkMayWrite(found.location, context.access);
      const table = await catalog.pathOf(identifier.namespace, identifier.name, context.signal);
      const reply = await change(
        { method: 'DELETE', path: table, query: { purgeRequested: String(purges) } },
        identifier,
        context,
      );
      if (reply.status === 409) throw catalog.client.failureOf(reply);
    },
    async rename(path, to, context) {
      const [{ identifier: source }, destination] = [await catalog.find(path, context), catalog.identifierOf(to)];
      const reply = await change(
        { method: 'POST', path: 'tables/rename', body: { source, destination } },
        source,
        context,
      );
      if (reply.status === 409)
        throw new SpringbokError('INVALID_QUERY', `There is already a table named ${catalog.nameOf(destination)}`);
    },
  };
}

/** A database is a namespace. Tables are made and dropped through `namesIn`. */
export function namespacesIn(catalog: RestCatalog, source: string): SourceCatalog {
  const change = async (call: Call, name: string, context: PlanContext, harmless: number): Promise<boolean> => {
    await catalog.checkWritable(context);
    const reply = await catalog.change(call, `${source}.${name}`, context.signal);
    if (reply.status >= 300 && reply.status !== harmless) throw catalog.client.failureOf(reply);
    return reply.status !== harmless;
  };
  return {
    async createDatabase(name, { comment, location }, context) {
      if (location !== undefined) await checkMayWrite(location, context.access);
      const body = { namespace: name.split('.'), properties: { comment, location } };
      return change({ method: 'POST', path: 'namespaces', body }, name, context, 409);
    },
    async dropDatabase(name, cascades, context) {
      const { namespace } = catalog.identifierOf([...name.split('.'), name]);
      const tables = cascades ? await catalog.list(namespace, context.signal) : [];
      for (const table of tables) await namesIn(catalog).drop([...table.namespace, table.name], false, context);
      const path = (await catalog.pathOf(namespace, undefined, context.signal)).replace(/\/tables$/, '');
      return change({ method: 'DELETE', path }, name, context, 404);
    },
    createTable: async () => invalid(`The source ${source} holds only Iceberg tables`),
    openTable: async () => undefined,
  };
}
