import { type Column, getOrCreate, quoteName, SpringbokError } from '../../base/index.ts';
import type { OutputPartition, Pull, SqlPart } from '../../impalad/index.ts';
import { type ColumnId, separated } from './expression.ts';
import type { Exchange, Input, Site, Stored } from './plan.ts';

export function storedColumn({ columns }: Stored, id: ColumnId): Column & { readonly sql: string } {
  const column = columns.get(id);
  if (!column) throw new SpringbokError('INTERNAL', `The column ${id} was not stored`);
  return { ...column, sql: quoteName(column.name) };
}

export function selectStored(
  { fragment }: Stored,
  partition: number,
  items: readonly string[],
  clauses = '',
  share?: OutputPartition,
): SqlPart[] {
  return [`SELECT ${items.join(', ') || 'true'} FROM `, { kind: 'stored', fragment, partition, share }, ` ${clauses}`];
}

/** `sql` reads one partition of a stored output, on the daemon that holds it. */
export function pullOfStored({ fragment }: Stored, { address }: Site, partition: number, sql: SqlPart[]): Pull {
  return { from: address, task: { fragment, partition, sql, readsOutput: true } };
}

function renderExchange({ outputs, source, consumers, ordered = false, distinct, limit }: Exchange): SqlPart[][] {
  const pulled = (pulls: readonly Pull[]): SqlPart[] => [
    { kind: 'exchange', columns: outputs.length > 0 ? outputs : ['row'], pulls, ordered, limit },
  ];
  if ('streamed' in source) return [pulled(source.streamed)];
  const { stored, producers } = source;
  const items = outputs.map((id, index) => (distinct && index === 0 ? 'DISTINCT ' : '') + storedColumn(stored, id).sql);
  return consumers.map(({ site, share, reads = [...producers.keys()] }) => {
    const filled = reads.filter((partition) => stored.partitionRows[partition] !== 0);
    // One read is needed even if there are no rows, for the types.
    const partitions = filled.length > 0 ? filled : [Math.max(0, producers.indexOf(site))];
    // Rows that the consumer stored itself never leave its kernel.
    const own = partitions.filter((partition) => producers[partition] === site && !(ordered && partitions.length > 1));
    const select = (partition: number): SqlPart[] => selectStored(stored, partition, items, '', share);
    const pulls = partitions
      .filter((partition) => !own.includes(partition))
      .map((partition) => pullOfStored(stored, producers[partition] as Site, partition, select(partition)));
    return separated([...own.map(select), ...(pulls.length > 0 ? [pulled(pulls)] : [])], ' UNION ALL ').flat();
  });
}

/** A profile finds an input's work by the identity of its parts, so each exchange is rendered once. */
const rendered = new WeakMap<Exchange, Input['selects']>();

/** For each of a fragment's tasks, a SELECT of a leaf's outputs by position. */
export function selectsOf(leaf: Input | Exchange): Input['selects'] {
  if (leaf.kind === 'input') return leaf.selects;
  return getOrCreate(rendered, leaf, () => renderExchange(leaf));
}
