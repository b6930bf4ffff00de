import { quoteName, SpringbokError } from '../../base/index.ts';
import type { SqlPart } from '../../impalad/index.ts';
import {
  type ColumnId,
  type Expression,
  operatorOf,
  orderByPieces,
  type SortKey,
  separated,
  toSql,
} from './expression.ts';
import {
  type Aggregate,
  type AggregateCall,
  type Assignment,
  type Branch,
  type Exchange,
  type Input,
  JOIN_WORDS,
  type Join,
  type PlanNode,
} from './plan.ts';
import { idsOf, outputsOf } from './plan-tree.ts';
import { selectsOf } from './render-inputs.ts';

/** SQL with a hole for each input, which differs from task to task. */
type Template = ReadonlyArray<string | Input | Exchange>;

/** What follows FROM. Ids are unique, so a clause may bring more columns into scope than its node gives. */
interface Clauses {
  readonly from: Template;
  readonly where?: readonly Expression[];
  readonly orderBy?: readonly SortKey[];
}

const joined = (left: Template, words: string, right: Template): Clauses => ({
  from: ['(', ...left, ` ${words} `, ...right, ')'],
});
const nameList = (ids: readonly ColumnId[]): string => ids.map(quoteName).join(', ');
const assignmentSql = ({ id, expression }: Assignment): string => `${toSql(expression)} AS ${quoteName(id)}`;
const conditionSql = (predicates: readonly Expression[]): string => predicates.map(toSql).join(' AND ') || 'true';
const orderBySql = (keys: readonly SortKey[]): string => toSql(operatorOf('ORDER BY', orderByPieces(keys)));

export function aggregateExpression(call: AggregateCall): Expression {
  const { name, args, distinct, filter, orderBy = [], exportState } = call;
  return operatorOf('AGGREGATE', [
    `${quoteName(name)}(${distinct ? 'DISTINCT ' : ''}`,
    ...separated(args, ', '),
    ...orderByPieces(orderBy),
    ')',
    ...(filter ? [' FILTER (WHERE ', filter, ')'] : []),
    exportState ? ' EXPORT_STATE' : '',
  ]);
}

class Renderer {
  #aliases = 0;

  select(items: readonly string[], { from, where = [], orderBy = [] }: Clauses, tail = ''): Template {
    const whereSql = where.length > 0 ? ` WHERE ${conditionSql(where)}` : '';
    return [`SELECT ${items.join(', ') || 'true'} FROM `, ...from, `${whereSql}${orderBySql(orderBy)}${tail}`];
  }

  clauses(node: PlanNode): Clauses {
    const passed = (input: PlanNode): string[] => outputsOf(input).map(quoteName);
    switch (node.kind) {
      case 'input':
      case 'exchange':
        return this.#subquery([node], node.outputs);
      case 'generator':
        return { from: [toSql(node.source) + this.#alias(node.outputs)] };
      case 'recursionInput':
        return { from: [quoteName(node.name) + this.#alias(node.outputs)] };
      case 'filter':
        return { from: this.#fromItem(node.input), where: node.predicates };
      case 'project': {
        if (node.computed.length === 0) return this.clauses(node.input);
        const computed = new Set(idsOf(node.computed));
        const kept = node.outputs.filter((id) => !computed.has(id)).map(quoteName);
        const items = [...kept, ...node.computed.map(assignmentSql)];
        return this.#subquery(this.select(items, this.#unordered(node.input)));
      }
      case 'lateral':
        return joined(this.#fromItem(node.input), 'CROSS JOIN', this.clauses(node.generator).from);
      case 'join':
        return this.#join(node);
      case 'aggregate':
        return this.#aggregate(node);
      case 'distinct': {
        const [first, ...rest] = passed(node.input);
        const items = [`DISTINCT ON (${nameList(node.keys)}) ${first}`, ...rest];
        return this.#subquery(this.select(items, { ...this.#unordered(node.input), orderBy: node.orderBy }));
      }
      case 'window':
        return this.#subquery(
          this.select([...passed(node.input), ...node.calls.map(assignmentSql)], this.#unordered(node.input)),
        );
      case 'sort':
        return { ...this.#unordered(node.input), orderBy: node.keys };
      case 'limit': {
        const tail = `${node.rows < Infinity ? ` LIMIT ${node.rows}` : ''} OFFSET ${node.offset}`;
        return this.#subquery(this.select(passed(node.input), this.clauses(node.input), tail));
      }
      case 'sample':
        return this.#subquery(this.select(passed(node.input), { from: this.#fromItem(node.input) }, ` ${node.clause}`));
      case 'setOperation':
        return this.#subquery(this.#branches(node.branches, node.op), node.outputs);
      case 'recursion': {
        const name = quoteName(node.name);
        const body = this.#branches(node.branches, node.unionAll ? 'UNION ALL' : 'UNION');
        return this.#subquery([`WITH RECURSIVE ${name}(${nameList(node.outputs)}) AS (`, ...body, `) FROM ${name}`]);
      }
      case 'scan':
      case 'shared':
        throw new SpringbokError('INTERNAL', `A ${node.kind} node was left in a fragment`);
    }
  }

  #alias(columns: readonly ColumnId[] = []): string {
    return ` AS t${++this.#aliases}${columns.length > 0 ? `(${nameList(columns)})` : ''}`;
  }

  #subquery(select: Template, columns?: readonly ColumnId[]): Clauses {
    return { from: ['(', ...select, `)${this.#alias(columns)}`] };
  }

  #closed(node: PlanNode, clauses: Clauses): Clauses {
    return this.#subquery(this.select(outputsOf(node).map(quoteName), clauses));
  }

  #unordered(node: PlanNode): Clauses {
    const clauses = this.clauses(node);
    return clauses.orderBy ? this.#closed(node, clauses) : clauses;
  }

  #fromItem(node: PlanNode): Template {
    const clauses = this.clauses(node);
    return (clauses.where || clauses.orderBy ? this.#closed(node, clauses) : clauses).from;
  }

  #branches(branches: readonly Branch[], op: string): Template {
    return branches.flatMap(({ plan, columns }, index) => [
      index === 0 ? '(' : ` ${op} (`,
      ...this.select(columns.map(quoteName), this.clauses(plan)),
      ')',
    ]);
  }

  #join(node: Join): Clauses {
    const [left, right] = [this.#fromItem(node.left), this.#fromItem(node.right)];
    if (node.method === 'positional') return joined(left, 'POSITIONAL JOIN', right);
    if (node.type === 'inner' && node.conditions.length === 0) return joined(left, 'CROSS JOIN', right);
    const words = `${node.method === 'asof' ? 'ASOF ' : ''}${JOIN_WORDS[node.type]}`;
    const { from } = joined(left, words, [...right, ` ON (${conditionSql(node.conditions)})`]);
    if (!node.marker) return { from };
    const items = [...outputsOf(node.left).map(quoteName), `__mark_join_marker AS ${quoteName(node.marker)}`];
    return this.#subquery(this.select(items, { from }));
  }

  #aggregate({ input, groups, sets, groupings = [], calls }: Aggregate): Clauses {
    const items = [
      ...groups.map(quoteName),
      ...groupings.map(({ id, of }) => `GROUPING(${nameList(of)}) AS ${quoteName(id)}`),
      ...calls.map((call) => assignmentSql({ id: call.id, expression: aggregateExpression(call) })),
    ];
    const grouping = sets ? `GROUPING SETS (${sets.map((set) => `(${nameList(set)})`).join(', ')})` : nameList(groups);
    const tail = grouping ? ` GROUP BY ${grouping}` : '';
    return this.#subquery(this.select(items.length > 0 ? items : ['count(*)'], this.#unordered(input), tail));
  }
}

/** Gives the SELECT of `items` over a fragment's plan, for each of its tasks. */
export function renderTasks(plan: PlanNode, items: readonly string[], taskCount: number): SqlPart[][] {
  const renderer = new Renderer();
  const template = renderer.select(items, renderer.clauses(plan));
  return Array.from({ length: taskCount }, (_, task) => {
    const parts: SqlPart[] = [];
    const filled = template.flatMap((piece) => (typeof piece === 'string' ? piece : (selectsOf(piece)[task] ?? [])));
    for (const part of filled) {
      if (typeof part === 'string' && typeof parts.at(-1) === 'string') parts[parts.length - 1] += part;
      else parts.push(part);
    }
    return parts;
  });
}
