import { useHarness } from '../harness.ts';

type Options = Record<string, unknown>;
type Content = string | Uint8Array | (string | Uint8Array)[];

/** Reads content through the files connector. A list of contents is a folder. */
export function useReader(format: 'csv' | 'json' | 'lines' | 'log' | 'xml') {
  const harness = useHarness();
  let count = 0;

  function table(content: Content, options: Options = {}) {
    const folder = `t${count++}`;
    for (const [index, part] of [content].flat().entries()) harness.write(`${folder}/part${index}.${format}`, part);
    return harness.files(folder, options, { format });
  }

  /** The first line names the columns and their types. Each other line is a row, as the kernel prints it. */
  async function read(
    content: Content,
    options: Options = {},
    { columns, oneByOne }: { columns?: string[]; oneByOne?: boolean } = {},
  ) {
    const found = await table(content, options);
    const wanted = found.columns.filter(({ name }) => columns?.includes(name) ?? true);
    const sql = "SELECT concat_ws('|', *COLUMNS(*)) AS line FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, '∅') FROM scan)";
    const rows = await harness.scanRows(found, { columns: wanted, sql, oneByOne });
    return [wanted.map(({ name, type }) => `${name} ${type}`).join('|'), ...rows.map(({ line }) => line as string)];
  }

  return { harness, table, read };
}
