import { PLACEHOLDER_FUNCTION } from '../../../kernel/index.ts';
import type { ExpressionSyntax, TableSyntax } from '../../sql/syntax-tree.ts';
import { GUESSED_GENERATOR_ROWS } from '../cost/estimates.ts';
import { type ColumnId, conjunctsOf, operator, operatorOf, separated } from '../expression.ts';
import { type Branch, type Generator, JOIN_WORDS, type Join, type JoinType, type Scan } from '../plan.ts';
import { idsOf } from '../plan-tree.ts';
import { type ReadContext, type Source, scopeOf } from './read-context.ts';
import { functionNameOf, readCall, readExpression } from './read-expression.ts';
import { required, UnknownShape } from './unknown-shape.ts';

/** By the parser's names. */
const JOIN_TYPES = new Map<string | undefined, JoinType>(
  Object.keys(JOIN_WORDS).map((type) => [type.toUpperCase(), type as JoinType]),
).set('OUTER', 'full');

const JOIN_METHODS: ReadonlyMap<string | undefined, Join['method']> = new Map([
  ['REGULAR', 'regular'],
  ['CROSS', 'regular'],
  ['ASOF', 'asof'],
  ['POSITIONAL', 'positional'],
]);

const MARKER_NAME = '__mark_join_marker';

/** The optimised query names every column of every FROM item. */
function aliased(syntax: TableSyntax, { plan, columns }: Branch): Source {
  const names = syntax.column_name_alias ?? [];
  if (names.length !== columns.length) throw new UnknownShape(`the unnamed columns of ${syntax.alias}`);
  const entries = names.map((name, index) => [`${syntax.alias}.${name}`, columns[index] as ColumnId] as const);
  return { plan, columns: new Map(entries) };
}

function readScan(call: ExpressionSyntax, context: ReadContext): Branch {
  const id = call.arguments?.[0]?.expression.child?.literal?.text;
  const table = required(context.tables.get(Number(id)), 'a placeholder');
  const columns = table.columns.map((source) => ({ id: context.ids.create(source.name), source }));
  const plan: Scan = { kind: 'scan', table, columns, predicates: [] };
  return { plan, columns: idsOf(columns) };
}

function readGenerator(syntax: TableSyntax, visible: Source['columns'], context: ReadContext): Generator {
  const call = required(syntax.function, 'a table function');
  const suffix = syntax.with_ordinality === 'WITH_ORDINALITY' ? ' WITH ORDINALITY' : '';
  const source = operator('TABLE FUNCTION', readCall(call, scopeOf(visible, context)), suffix);
  const outputs = (syntax.column_name_alias ?? []).map(() => context.ids.create(functionNameOf(call)));
  return { kind: 'generator', source, outputs, estimatedRows: GUESSED_GENERATOR_ROWS };
}

export function readValues(syntax: TableSyntax, context: ReadContext): Branch {
  const scope = scopeOf(new Map(), context);
  const rows = (syntax.values ?? []).map((row) => row.map((value) => readExpression(value, scope)));
  const pieces = rows.flatMap((row, index) => [index === 0 ? '(' : ', (', ...separated(row, ', '), ')']);
  const source = operatorOf('VALUES', ['(VALUES ', ...pieces, ')']);
  const outputs = (rows[0] ?? []).map(() => context.ids.create('value'));
  return { plan: { kind: 'generator', source, outputs, estimatedRows: rows.length }, columns: outputs };
}

function isPlaceholder(syntax: TableSyntax): boolean {
  return syntax.function?.function_name === PLACEHOLDER_FUNCTION;
}

function readJoin(syntax: TableSyntax, context: ReadContext): Source {
  const left = readFrom(required(syntax.left, 'a join'), context);
  const rightSyntax = required(syntax.right, 'a join');
  const mayBeLateral = syntax.ref_type === 'CROSS' && rightSyntax.function && !isPlaceholder(rightSyntax);
  if (mayBeLateral && !rightSyntax.sample && JSON.stringify(rightSyntax).includes('"COLUMN_REF"')) {
    const generator = readGenerator(rightSyntax, left.columns, context);
    const { columns } = aliased(rightSyntax, { plan: generator, columns: generator.outputs });
    return { plan: { kind: 'lateral', input: left.plan, generator }, columns: new Map([...left.columns, ...columns]) };
  }

  const right = readFrom(rightSyntax, context);
  const type = required(JOIN_TYPES.get(syntax.join_type), `a join of type ${syntax.join_type}`);
  const method = required(JOIN_METHODS.get(syntax.ref_type), `a join of kind ${syntax.ref_type}`);
  if (syntax.using_columns || syntax.alias) throw new UnknownShape('a join with names of its own');
  const columns = new Map([...left.columns, ...right.columns]);
  const conditions = syntax.condition ? conjunctsOf(readExpression(syntax.condition, scopeOf(columns, context))) : [];
  const marker = type === 'mark' ? context.ids.create('matched') : undefined;
  if (marker) columns.set(MARKER_NAME, marker);
  const plan: Join = { kind: 'join', type, method, left: left.plan, right: right.plan, conditions, keys: [], marker };
  return { plan, columns };
}

export function readFrom(syntax: TableSyntax, context: ReadContext): Source {
  if (syntax.sample) throw new UnknownShape('a table sample');
  switch (syntax.type) {
    case 'EMPTY': {
      const source = operator('ONE ROW', '(SELECT true)');
      return { plan: { kind: 'generator', source, outputs: [], estimatedRows: 1 }, columns: new Map() };
    }
    case 'SUBQUERY':
      return aliased(syntax, context.subquery(required(syntax.subquery, 'a subquery').node, context));
    case 'BASE_TABLE': {
      const name = syntax.qualified_name?.path?.join('.') ?? '';
      return aliased(syntax, required(context.ctes.get(name), `the table ${name}`)());
    }
    case 'TABLE_FUNCTION': {
      if (syntax.function && isPlaceholder(syntax)) {
        if (syntax.with_ordinality === 'WITH_ORDINALITY') throw new UnknownShape('a table with ordinality');
        return aliased(syntax, readScan(syntax.function, context));
      }
      const generator = readGenerator(syntax, new Map(), context);
      return aliased(syntax, { plan: generator, columns: generator.outputs });
    }
    case 'JOIN':
      return readJoin(syntax, context);
    default:
      throw new UnknownShape(`a FROM item of type ${syntax.type}`);
  }
}
