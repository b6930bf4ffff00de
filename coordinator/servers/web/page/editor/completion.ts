import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  startCompletion,
} from '@codemirror/autocomplete';
import { isWord, type Token, textOf, unquote } from '../../../../sql/lexer.ts';
import type { Catalog, Listed } from '../catalog.ts';
import { size } from '../format.ts';
import { highlightsOf } from './highlight.ts';
import { KEYWORDS, nameSql } from './keywords.ts';
import { type NamedTable, precedesTable, statementAt, tablesIn } from './statement-parts.ts';

/** A slow source must not hold up the other suggestions. Its answer is there the next time. */
const PATIENCE_MS = 1500;
const MAX_TABLES = 12;
const MAX_SCRIPT_LENGTH = 100_000;

function whatCameOf<T>(answer: Promise<T[]>): Promise<T[]> {
  return Promise.race([answer.catch(() => []), new Promise<T[]>((resolve) => setTimeout(resolve, PATIENCE_MS, []))]);
}

async function offered(answer: Promise<Listed[]>, kind: string, boost: number): Promise<Completion[]> {
  return (await whatCameOf(answer)).map(({ name, detail }) => ({
    label: name,
    apply: nameSql(name),
    detail: detail || kind,
    boost,
  }));
}

function columnsOf(tables: readonly NamedTable[], catalog: Catalog): Array<Promise<Completion[]>> {
  return tables.slice(0, MAX_TABLES).map(({ sql }) => offered(catalog.columns(`SELECT * FROM ${sql}`), 'column', 2));
}

async function completePath(typed: string, position: number, catalog: Catalog): Promise<CompletionResult> {
  const folder = typed.slice(0, typed.lastIndexOf('/') + 1);
  const options = (await whatCameOf(catalog.files(folder))).map((file): Completion => {
    const insert = catalog.quote(file.name).slice(1, -1);
    if (!file.isFolder) return { label: file.name, apply: insert, detail: size(file.size) };
    const apply: Completion['apply'] = (view, _, from, to) => {
      view.dispatch({ changes: { from, to, insert: `${insert}/` }, selection: { anchor: from + insert.length + 1 } });
      startCompletion(view);
    };
    return { label: `${file.name}/`, apply };
  });
  return { from: position - typed.length + folder.length, options, validFor: /^[^/']*$/ };
}

async function functionsOf(catalog: Catalog): Promise<Completion[]> {
  const names = (await whatCameOf(catalog.functions())).filter((name) => /^[a-z]\w*$/.test(name));
  return names.map((label) => ({ label, detail: 'function', boost: -1 }));
}

/** What may stand in the place of the token at `index`. */
function candidatesAt(
  script: string,
  tokens: readonly Token[],
  index: number,
  catalog: Catalog,
): Array<Promise<Completion[]>> {
  let start = index;
  while (tokens[start - 1]?.text === '.' && tokens[start - 2]) start -= 2;
  const qualifier = tokens.slice(start, Math.max(start, index - 1));
  const namesTable = precedesTable(tokens, start - 1) || isWord(tokens[start - 1], 'USE');
  if (qualifier[0] && namesTable) {
    const place = textOf(script, qualifier);
    const inSource = catalog.databases(place).then((schemas) => (schemas.length > 0 ? schemas : Promise.reject()));
    return [
      offered(
        inSource.catch(() => catalog.tables(place)),
        '',
        1,
      ),
    ];
  }
  if (namesTable) {
    const places = [offered(catalog.databases(), 'database', 1), offered(catalog.sources(), 'source', 1)];
    const readers = functionsOf(catalog).then((all) =>
      all.filter(({ label }) => /^(read_|range$|unnest$)/.test(label)),
    );
    const databases = [catalog.session.database.split('.').map(nameSql).join('.'), 'temp'];
    return [...databases.map((database) => offered(catalog.tables(database), 'table', 2)), ...places, readers];
  }
  const tables = tablesIn(script, tokens);
  const owner = qualifier.map((token) => unquote(token).toLowerCase()).at(-1);
  if (owner)
    return columnsOf(
      tables.filter(({ label }) => label === owner),
      catalog,
    );
  const keywords = [...KEYWORDS].map((label) => ({ label }));
  return [Promise.resolve(keywords), ...(index > 0 ? [...columnsOf(tables, catalog), functionsOf(catalog)] : [])];
}

/** Keywords, functions, sources, tables, the columns of the statement's tables, and paths. */
export async function complete(
  { state, pos, explicit }: CompletionContext,
  catalog: Catalog,
): Promise<CompletionResult | null> {
  if (state.doc.length > MAX_SCRIPT_LENGTH) return null;
  const script = state.doc.toString();
  const { dialect } = catalog.session;
  const isComment = highlightsOf(script, dialect).some(
    ({ start, end, style }) => style === 'sql-comment' && start < pos && pos < end,
  );
  if (isComment) return null;
  const tokens = statementAt(script, pos, dialect);
  const index = tokens.findLastIndex(({ start }) => start < pos);
  const token = tokens[index];
  if (token?.kind === 'string' && pos <= token.end) {
    const typed = script.slice(token.start + 1, pos);
    const isPath =
      precedesTable(tokens, index - 1) ||
      /^read_/i.test(tokens[index - 2]?.text ?? '') ||
      isWord(tokens[index - 2], 'FILES');
    return isPath && !typed.includes("'") ? completePath(typed, pos, catalog) : null;
  }
  const isInWord = token?.kind === 'word' && pos <= token.end;
  if (!isInWord && !explicit && !(token?.text === '.' && token.end === pos)) return null;
  const options = (await Promise.all(candidatesAt(script, tokens, isInWord ? index : index + 1, catalog))).flat();
  return { from: isInWord ? token.start : pos, options, validFor: /^\w*$/ };
}
