export { connector } from './connector.ts';
export type { DeclaredColumn, DeclaredPartition, DeclaredTable, StoredFormat } from './declared-table.ts';
export { listPartitions, type Partition } from './partitions.ts';
export { listDeclared, resolveDeclared } from './resolve.ts';
