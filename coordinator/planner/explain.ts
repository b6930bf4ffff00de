import { getOrCreate, unique } from '../../base/index.ts';
import { fragmentName } from '../query-trace.ts';
import { display } from './display.ts';
import { type ColumnId, labelOf, type SortKey } from './expression.ts';
import type { Fragment } from './fragments/relation.ts';
import type { Aggregate, Join, PlanNode } from './plan.ts';
import { childrenOf } from './plan-tree.ts';
import { aggregateExpression } from './render-sql.ts';

const labels = (ids: readonly ColumnId[]): string => ids.map(labelOf).join(', ');

function keysText(keys: readonly SortKey[]): string {
  return keys
    .map((key) => display(key.expression) + (key.descending ? ' DESC' : '') + (key.nullsFirst ? ' NULLS FIRST' : ''))
    .join(', ');
}

function joinLines({ type, method, conditions }: Join): string[] {
  const isCross = type === 'inner' && method === 'regular' && conditions.length === 0;
  const words = [method === 'regular' ? [] : method, isCross ? 'cross' : type.replace('_', ' '), 'join'].flat();
  return [words.join(' ').toUpperCase(), ...conditions.map((condition) => `on: ${display(condition)}`)];
}

function aggregateLines({ phase, groups, sets, calls }: Aggregate): string[] {
  // The columns that only carry an argument's type are left out.
  const shown = calls.filter(({ id }) => labelOf(id) !== 'type').map((call) => display(aggregateExpression(call)));
  return [
    `AGGREGATE${phase ? ` ${phase}` : ''}`,
    ...(groups.length > 0 ? [`group by: ${sets?.map((set) => `(${labels(set)})`).join(', ') ?? labels(groups)}`] : []),
    ...(shown.length > 0 ? [`output: ${shown.join(', ')}`] : []),
  ];
}

/** A title and details. Nothing for a node that only drops or renames columns. */
function linesOf(node: PlanNode): readonly string[] {
  switch (node.kind) {
    case 'input':
      return node.lines;
    case 'exchange':
      return [`EXCHANGE ${node.label} from ${fragmentName(node.fragment)}`];
    case 'generator':
      return [`GENERATE ${display(node.source)}`];
    case 'filter':
      return [`FILTER ${node.predicates.map(display).join(' AND ')}`];
    case 'project': {
      const computed = node.computed.filter(({ expression }) => expression.kind !== 'column');
      return computed.length > 0 ? [`PROJECT ${computed.map(({ expression }) => display(expression)).join(', ')}`] : [];
    }
    case 'lateral':
      return [`LATERAL ${display(node.generator.source)}`];
    case 'join':
      return joinLines(node);
    case 'aggregate':
      return aggregateLines(node);
    case 'distinct':
      return [`DISTINCT ON ${labels(node.keys)}`];
    case 'window':
      return ['WINDOW', ...node.calls.map(({ expression }) => display(expression))];
    case 'sort':
      return [`SORT ${keysText(node.keys)}`];
    case 'limit': {
      const words = [node.rows < Infinity && `LIMIT ${node.rows}`, node.offset > 0 && `OFFSET ${node.offset}`];
      return [words.filter(Boolean).join(' ')];
    }
    case 'sample':
      return [node.clause];
    case 'setOperation':
      return [node.op];
    case 'recursion':
      return ['RECURSION'];
    case 'recursionInput':
      return ['READ the step before'];
    case 'scan':
    case 'shared':
      return [node.kind.toUpperCase()];
  }
}

export interface ShownOperator {
  readonly node: PlanNode;
  readonly title: string;
  readonly details: readonly string[];
  readonly children: readonly ShownOperator[];
}

const operatorsByPlan = new WeakMap<PlanNode, readonly ShownOperator[]>();

function shownOperators(node: PlanNode): ShownOperator[] {
  const [title, ...details] = linesOf(node);
  const children = (node.kind === 'input' ? (node.shown ?? []) : childrenOf(node)).flatMap(shownOperators);
  return title === undefined ? children : [{ node, title, details, children }];
}

/** The top of a plan as people see it. The result is kept, as both the plan's text and its graph need it. */
export function operatorsOf(plan: PlanNode): readonly ShownOperator[] {
  return getOrCreate(operatorsByPlan, plan, () => shownOperators(plan));
}

function treeLines({ title, details, children }: ShownOperator): string[] {
  const branches = children.map(treeLines).flatMap((lines, index) => {
    const [first, rest] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return lines.map((line, position) => (position === 0 ? first : rest) + line);
  });
  return [title, ...details.map((line) => `${children.length > 0 ? '│' : ' '} ${line}`), ...branches];
}

/** The fragments in the order in which they were planned, so each comes after those that it reads. */
export function explainFragments(
  fragments: readonly Fragment[],
  notesOf: (fragment: Fragment) => string[],
  operatorNotesOf: (fragment: Fragment, position: number) => string[] = () => [],
): string[] {
  return fragments.flatMap((fragment, index) => {
    const sites = unique(fragment.sites.map(({ address }) => address.name)).join(', ');
    const role = index === fragments.length - 1 ? ', gives the result' : '';
    // An operator's position is after its inputs, as in the plan's graph.
    let position = 0;
    const withNotes = (operator: ShownOperator): ShownOperator => {
      const children = operator.children.map(withNotes);
      return { ...operator, children, details: [...operatorNotesOf(fragment, position++), ...operator.details] };
    };
    const body = [...notesOf(fragment), ...operatorsOf(fragment.plan).map(withNotes).flatMap(treeLines)].map(
      (line) => `  ${line}`,
    );
    return [...(index > 0 ? [''] : []), `Fragment ${fragmentName(fragment.id)} on ${sites}${role}`, ...body];
  });
}
