import type { Column } from '../../kernel/index.ts';

export const textColumns = (...names: string[]): Column[] => names.map((name) => ({ name, type: 'VARCHAR' }));
