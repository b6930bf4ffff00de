import * as v from 'valibot';
import { parseType, quoteName, type SpringbokError, sumBy } from '../../../base/index.ts';
import type { ReadContext } from '../../contracts/context.ts';
import { cannotRead } from '../../storage/failures.ts';
import type { FileInfo } from '../../storage/storage.ts';
import { parsedOnce, readWholeFile } from '../lake/named-files.ts';
import { withFileRows } from '../scan/select-file.ts';

const Count = v.pipe(v.number(), v.integer(), v.minValue(0));
/** `v.record` would drop a column that is called `constructor`. */
const Texts = v.custom<Readonly<Record<string, string | null>>>(
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    Object.values(value).every((text) => text === null || typeof text === 'string'),
);

const Vector = v.object({
  storageType: v.string(),
  pathOrInlineDv: v.string(),
  offset: v.nullish(Count),
  sizeInBytes: Count,
  cardinality: Count,
});

const Add = v.object({
  path: v.string(),
  partitionValues: v.nullish(Texts, {}),
  size: Count,
  stats: v.nullish(v.string()),
  deletionVector: v.nullish(Vector),
});

const MetaData = v.object({
  format: v.nullish(v.object({ provider: v.string() })),
  schemaString: v.string(),
  partitionColumns: v.nullish(v.array(v.string()), []),
  configuration: v.nullish(Texts, {}),
});

const Action = v.object({
  add: v.nullish(Add),
  remove: v.nullish(v.object({ path: v.string(), deletionVector: v.nullish(Vector) })),
  metaData: v.nullish(MetaData),
  protocol: v.nullish(v.object({ minReaderVersion: Count, readerFeatures: v.nullish(v.array(v.string())) })),
  sidecar: v.nullish(v.object({ path: v.string() })),
  commitInfo: v.nullish(v.object({ inCommitTimestamp: v.nullish(v.number()) })),
});

export type Action = v.InferOutput<typeof Action>;
export type Add = v.InferOutput<typeof Add>;
export type Vector = v.InferOutput<typeof Vector>;
export type MetaData = v.InferOutput<typeof MetaData>;

/** A checkpoint's `remove` actions only tell what may be vacuumed. */
const CHECKPOINT_COLUMNS = ['add', 'metaData', 'protocol', 'sidecar'];
const ADD_FIELDS = ['path', 'partitionValues', 'size', 'stats', 'deletionVector'];

export const damagedLog = (location: string, reason: string): SpringbokError =>
  cannotRead('BAD_DATA', location, `it is not a valid file of a Delta Lake log: ${reason}`);

function actionOf(line: string, number: number, location: string): Action {
  const read = v.safeParse(v.pipe(v.string(), v.parseJson()), line);
  if (!read.success) throw damagedLog(location, `action ${number} is not JSON, or it is cut off`);
  const { success, output, issues } = v.safeParse(Action, read.output, { abortEarly: true });
  if (!success)
    throw damagedLog(location, `in action ${number}, ${v.getDotPath(issues[0]) ?? 'the object'} is missing or wrong`);
  return output;
}

/** Only the fields of `add` that are needed, with statistics as JSON however the checkpoint keeps them. */
function addSql(type: string): string {
  const tree = parseType(type);
  const names = tree.kind === 'struct' ? tree.fields.map(({ name }) => name) : [];
  const statistics = [
    ...(names.includes('stats') ? ['add.stats'] : []),
    ...(names.includes('stats_parsed') ? ['CAST(to_json(add.stats_parsed) AS VARCHAR)'] : []),
  ];
  const fields = ADD_FIELDS.filter((name) => name !== 'stats' && names.includes(name)).map(
    (name) => `${name} := add.${name}`,
  );
  return `CASE WHEN add IS NOT NULL THEN struct_pack(${[...fields, `stats := coalesce(${[...statistics, 'NULL'].join(', ')})`].join(', ')}) END`;
}

function linesOfParquet(file: FileInfo, context: ReadContext): Promise<string[]> {
  return withFileRows(file, 'parquet', CHECKPOINT_COLUMNS, context, async (select, columns) => {
    const members = columns.map(
      ({ name, type }) => `${quoteName(name)} := ${name === 'add' ? addSql(type) : quoteName(name)}`,
    );
    const sql = `SELECT CAST(to_json(struct_pack(${members.join(', ')})) AS VARCHAR) AS line FROM (${select})
      WHERE ${columns.map(({ name }) => `${quoteName(name)} IS NOT NULL`).join(' OR ')}`;
    return (await context.kernel.rows<{ line: string }>(sql, context.statement)).map(({ line }) => line);
  });
}

async function linesOfJson(file: FileInfo, context: ReadContext): Promise<string[]> {
  const lines = (await readWholeFile(file, context))
    .toString()
    .split('\n')
    .filter((line) => line.trim() !== '');
  if (lines.length === 0) throw damagedLog(file.location, 'it is empty');
  return lines;
}

/** Of a commit, a checkpoint or a sidecar. The statement must have access to the file. */
export function readActions(file: FileInfo, context: ReadContext): Promise<readonly Action[]> {
  return parsedOnce(file, async () => {
    const lines = await (file.location.endsWith('.json') ? linesOfJson : linesOfParquet)(file, context);
    const value = lines.map((line, at) => actionOf(line, at + 1, file.location));
    return { value, bytes: sumBy(lines, ({ length }) => length + 300) };
  });
}
