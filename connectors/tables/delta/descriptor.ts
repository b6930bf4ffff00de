import type { TableFormat } from '../table-format.ts';

/** With column mapping, files lie in folders of two random characters. */
const INNER_FOLDER = /=|^(_delta_log|_sidecars|_change_data|[A-Za-z\d]{2})$/;

export const delta: TableFormat = {
  name: 'delta',
  description: 'a Delta Lake table',
  marker: '_delta_log',
  mayUse: (names) =>
    names.every((name) => INNER_FOLDER.test(name)) && names.filter((name) => name.length === 2).length < 2,
  load: () => import('./index.ts'),
};
