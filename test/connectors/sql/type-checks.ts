import { describe, expect, it } from 'vitest';
import { quoteName, quoteText } from '../../../base/index.ts';
import type { AggregateRequest, Table } from '../../../connectors/contracts/connector.ts';
import type { Filter, Literal } from '../../../connectors/contracts/filter.ts';
import type { TestDatabase } from './test-database.ts';

export interface TypeCase {
  /** The server's type. */
  readonly declared: string;
  readonly type: string;
  /** A value as the server takes it, with the kernel's spelling after it if that differs. */
  readonly values: readonly (string | readonly [sql: string, printed: string])[];
  /** Set if the server is asked to test only for NULL. */
  readonly opaque?: boolean;
  /** Too long for the server to index or sort. */
  readonly isLong?: boolean;
}

export function comparableCase(declared: string, type: string, ...values: TypeCase['values']): TypeCase {
  return { declared, type, values };
}

export function opaqueCase(declared: string, type: string, ...values: TypeCase['values']): TypeCase {
  return { declared, type, values, opaque: true };
}

const typed = (type: string, ...texts: string[]): Literal[] => texts.map((text) => ({ type, text }));

function nearMisses(type: string): Literal[] {
  if (/INT|DECIMAL/.test(type) && type !== 'INTERVAL') {
    const decimals = typed('DECIMAL(38,3)', '0.005', '-0.005', '1.000', '1.500', '24.000', '9007199254740992.500');
    return [...decimals, ...typed('DECIMAL(38,3)', `${'9'.repeat(30)}.000`, `-${'9'.repeat(30)}.000`)];
  }
  if (type === 'FLOAT' || type === 'DOUBLE')
    return typed('DOUBLE', '0.1', '1.1', '1.101', '-0.0', 'nan', 'inf', '1e+300');
  if (type === 'DATE' || type === 'TIMESTAMP') {
    return typed('TIMESTAMP', '2024-03-01 00:00:00', '2024-03-01 12:30:00.000001', '0001-01-01 00:00:00', 'infinity');
  }
  if (type.startsWith('TIMESTAMP')) {
    return typed(type, '2024-03-01 04:30:00.000001-08', '1960-01-01 00:00:00+00', '2100-01-01 00:00:00+00');
  }
  return type === 'VARCHAR' ? typed(type, 'A', 'a  ', '😁', '', '1', '?', 'a\0', 'NULL', '{"}\\') : [];
}

function filtersOn(name: string, literals: readonly Literal[]): Filter[] {
  const column = [name] as const;
  const ops = ['=', '<>', '<', '<=', '>', '>='] as const;
  return [
    { kind: 'isNull', column },
    { kind: 'isNotNull', column },
    ...literals.flatMap((value) => ops.map((op) => ({ kind: 'compare', column, op, value }) as const)),
    ...literals.slice(1).flatMap((value, index) => {
      const values = [value, literals[index] as Literal];
      return (['in', 'notIn'] as const).map((kind) => ({ kind, column, values }));
    }),
  ];
}

function sqlOf(filter: Filter): string {
  if ('filters' in filter) return `(${filter.filters.map(sqlOf).join(` ${filter.kind} `)})`;
  const constant = ({ type, text }: Literal) => `${quoteText(text)}::${type}`;
  const column = quoteName(filter.column[0]);
  if ('value' in filter) return `${column} ${filter.op} ${constant(filter.value)}`;
  if (!('values' in filter)) return `${column} IS ${filter.kind === 'isNull' ? '' : 'NOT'} NULL`;
  return `${filter.kind === 'in' ? '' : 'NOT'} (${filter.values.map((v) => `${column} = ${constant(v)}`).join(' OR ')})`;
}

const idsOf = (rows: readonly Record<string, unknown>[]) => rows.map(({ id }) => id as number);

/** For each type: values arrive exactly, and whatever the server is asked to do gives what the kernel gives. */
export function typeChecks(db: TestDatabase, cases: readonly TypeCase[]) {
  const { harness } = db;
  const allAsText = 'SELECT CAST(COLUMNS(*) AS VARCHAR) FROM scan';
  const texts = async (table: Table, sql = allAsText) =>
    (await harness.scanRows(table, { sql })).map((row) => JSON.stringify(Object.values(row))).sort();

  describe.each(cases.map((each, index) => ({ ...each, name: `typed_${index}` })))('$declared', (each) => {
    const { name, declared, type, values } = each;
    const printed = values.map((value) => (typeof value === 'string' ? value : value[1]));
    let table: Table;

    it(`arrives exactly, as ${type}`, async () => {
      const written = values.map((value) =>
        typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : value[0],
      );
      const rows = [...written, 'NULL'].map((value, id) => `(${id}, ${value}, ${value})`);
      // A server may compare in another way when it uses an index, so `w` is `v` with one.
      await db.run(`CREATE TABLE ${name} (id int PRIMARY KEY, v ${declared}, w ${declared})`);
      await db.run(`INSERT INTO ${name} VALUES ${rows.join(', ')}`);
      if (!each.opaque && !each.isLong) await db.run(`CREATE INDEX ${name}_w ON ${name} (w)`);
      table = await db.table(name);
      expect(await db.column(name)).toEqual({ type, texts: [...printed, null] });
    });

    it('is filtered as by the kernel', async () => {
      const literals = [...typed(type, ...printed), ...nearMisses(type)];
      const withoutIndex = filtersOn('v', literals).filter((filter) => 'op' in filter && filter.op === '=');
      const filters = each.opaque ? filtersOn('v', []) : [...withoutIndex, ...filtersOn('w', literals)];
      const sql = `SELECT id, [${filters.map(sqlOf).join(', ')}] AS holds FROM scan ORDER BY id`;
      const truth = await harness.scanRows(table, { sql });
      let pushed = 0;
      for (const [index, filter] of filters.entries()) {
        const ids: number[] = [];
        const notes = await harness.inQuery(async (query) => {
          const plan = await harness.plan(table, { columns: ['id'], filters: [filter] }, query);
          if (!plan.notes[0]?.includes(' WHERE ')) return undefined;
          await db.receive(plan, (batch) => void ids.push(...[...(batch.getChildAt(0) ?? [])].map(Number)));
          return plan.notes;
        });
        if (!notes) continue;
        pushed++;
        const expected = idsOf(truth.filter(({ holds }) => (holds as boolean[])[index]));
        expect(
          ids.sort((a, b) => a - b),
          `${sqlOf(filter)}: ${notes}`,
        ).toEqual(expected);
      }
      expect(pushed).toBeGreaterThan(filters.length / 3);
    });

    if (each.opaque) return;
    it('is sorted, grouped and joined as by the kernel', async () => {
      for (const [descending, nullsFirst] of [
        [false, false],
        [false, true],
        [true, false],
        [true, true],
      ] as const) {
        const orderBy = ['w', 'id'].map((column) => ({ column, descending, nullsFirst }));
        const order = `${descending ? 'DESC' : ''} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`;
        const expected = await harness.scanRows(table, { sql: `SELECT id FROM scan ORDER BY w ${order}, id ${order}` });
        const ids = idsOf(await harness.scanRows(table, { limit: { rows: values.length, orderBy } }));
        if (each.isLong) expect(ids).toHaveLength(values.length + 1);
        else expect(ids).toEqual(idsOf(expected).slice(0, -1));
      }

      const requests: [Omit<AggregateRequest, 'filters'>, string][] = [
        [{ groupBy: ['w'], aggregates: [{ function: 'count' }] }, 'w, count(*) FROM scan GROUP BY w'],
        ...(['count', 'min', 'max', 'sum'] as const).map((f): (typeof requests)[number] => [
          {
            groupBy: [],
            aggregates: [
              { function: f, column: 'w' },
              { function: f, column: 'v' },
            ],
          },
          `${f}(w), ${f}(v) FROM scan`,
        ]),
      ];
      for (const [request, sql] of requests) {
        const derived = table.pushAggregate?.({ ...request, filters: [] });
        if (!derived) continue;
        expect(await texts(derived), sql).toEqual(await texts(table, allAsText.replace('scan', `(SELECT ${sql})`)));
      }

      const side = (key: string) => ({ columns: ['id', key], filters: [], keys: [key] });
      const joined = table.pushJoin?.({ type: 'left', left: side('v'), right: { ...side('w'), table } });
      if (type === 'FLOAT' || type === 'DOUBLE') return expect(joined).toBeUndefined();
      const sql = '(SELECT a.id, a.v, b.id, b.w FROM scan a LEFT JOIN scan b ON a.v = b.w)';
      expect(await texts(joined as Table)).toEqual(await texts(table, allAsText.replace('scan', sql)));
    });
  });
}

/** Texts that collations confuse. */
export const TRICKY_TEXTS = ['a', 'A', 'a ', 'a\t', 'ä', 'B', '', 'ss', 'ß', "o'n", 'ｚ', '😀'];
