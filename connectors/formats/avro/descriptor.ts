import type { Column } from '../../../base/index.ts';
import { cannotRead } from '../../storage/failures.ts';
import { absoluteLocation, isLocal, readBytes, storageFor } from '../../storage/index.ts';
import type { FileInfo, StorageContext } from '../../storage/storage.ts';
import type { FormatOptions } from '../format.ts';
import type { FormatDescriptor } from '../registry.ts';

const MAX_SCHEMA_BYTES = 16 << 20;

/** A table's own schema says how to read files that were written with older ones. */
export interface AvroFormat {
  readonly name: 'avro';
  readonly schema?: string | undefined;
  readonly schemaUrl?: string | undefined;
}

/** As in Hive, the literal comes before the URL, and `none` stands for neither. */
export function avroFormatOf(properties: Readonly<Record<string, string>>): AvroFormat {
  const [schema, schemaUrl] = ['avro.schema.literal', 'avro.schema.url'].map((key) =>
    properties[key] === 'none' ? undefined : properties[key] || undefined,
  );
  return schema === undefined ? { name: 'avro', schemaUrl } : { name: 'avro', schema };
}

/** A bare path is on Hadoop's default file system, which is taken to be that of the table's files. */
function locationOf(url: string, { location }: FileInfo): string {
  if (!isLocal(url) || /^file:/i.test(url)) return absoluteLocation(url, '/');
  const path = url.replace(/^hdfs:/i, '');
  const cluster = /^(s?web)?hdfs:\/\/[^/]*/.exec(location)?.[0] ?? 'hdfs://';
  return (isLocal(location) && path === url ? '' : cluster) + absoluteLocation(path, '/');
}

/** Tells the reader the table's schema. */
async function mergeOptions(
  { schema, schemaUrl }: AvroFormat,
  _columns: readonly Column[],
  file: FileInfo,
  context: StorageContext,
): Promise<FormatOptions> {
  if (schemaUrl === undefined) return { schema };
  const location = locationOf(schemaUrl, file);
  const found = await (await storageFor(location)).stat(location, context);
  if (found?.kind !== 'file')
    throw cannotRead('NOT_FOUND', location, "it is the table's avro.schema.url, and does not exist");
  if (found.size > MAX_SCHEMA_BYTES) throw cannotRead('LIMIT_EXCEEDED', location, 'an Avro schema may have 16 MiB');
  return { schema: new TextDecoder().decode(await readBytes(found, { start: 0, end: found.size }, context)) };
}

export const avro: FormatDescriptor = {
  name: 'avro',
  functions: ['read_avro'],
  extensions: ['avro'],
  magic: { description: 'an Avro file', signatures: ['Obj\x01'] },
  storedAs: [
    {
      name: 'avro',
      description: 'Avro',
      keywords: ['AVRO'],
      serde: 'AvroSerDe',
      inputFormat: 'AvroContainerInputFormat',
      mergeOptions,
    },
  ],
  load: () => import('./index.ts'),
};
