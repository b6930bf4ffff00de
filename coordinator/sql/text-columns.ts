import type { Column } from '../../base/index.ts';

export const textColumns = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'VARCHAR' }));
