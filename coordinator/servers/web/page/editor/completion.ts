import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  startCompletion,
} from '@codemirror/autocomplete';
import { folderOf, type Suggestion, suggest } from '../../../../client/editing/completion.ts';
import { nameAsSql } from '../../../../client/editing/keywords.ts';
import { positionAt } from '../../../../client/editing/position.ts';
import { type FolderEntry, Metadata } from '../../../../client/metadata.ts';
import type { Dialect } from '../../../../settings.ts';
import { quoteString } from '../../../../sql/lexer.ts';
import type { TextRow } from '../../../api.ts';
import type { Catalog } from '../catalog.ts';

/** A slow source must not hold up the other suggestions. Its answer is there the next time. */
const LISTING_WAIT_MS = 1500;
/** Longer text is neither completed nor highlighted, so that typing stays quick. */
export const MAX_EDITED_LENGTH = 100_000;
const BOOSTS: Partial<Record<Suggestion['kind'], number>> = {
  column: 2,
  table: 2,
  database: 1,
  source: 1,
  function: -1,
};

function withinWait(answer: Promise<TextRow[]>): Promise<TextRow[]> {
  const late = new Promise<TextRow[]>((resolve) => setTimeout(resolve, LISTING_WAIT_MS, []));
  return Promise.race([answer.catch(() => []), late]);
}

/** Leaves the cursor within the quotes, and lists what the folder holds. */
function enterFolder(before: string, after: string): Completion['apply'] {
  return (view, _, from, to) => {
    view.dispatch({ changes: { from, to, insert: before + after }, selection: { anchor: from + before.length } });
    startCompletion(view);
  };
}

/** After a typed `quote`, the editor has added the closing one, so the text goes between the two. */
function completionOf({ kind, name, detail }: Suggestion, quote: string, dialect: Dialect): Completion {
  const inString = quoteString(name, dialect).slice(1, -1);
  const mark = quote ? '' : "'";
  if (kind === 'folder') return { label: `${name}/`, apply: enterFolder(`${mark}${inString}/`, mark) };
  if (kind === 'file' || kind === 'sheet') return { label: name, apply: mark + inString + mark, detail };
  if (kind === 'keyword' || kind === 'word') return { label: name };
  const apply = kind === 'function' ? name : quote ? name.replaceAll(quote, quote + quote) : nameAsSql(name, '`');
  return { label: name, apply, detail: detail || kind, boost: BOOSTS[kind] };
}

export async function complete(
  { state, pos, explicit }: CompletionContext,
  catalog: Catalog,
): Promise<CompletionResult | null> {
  if (state.doc.length > MAX_EDITED_LENGTH) return null;
  const { dialect, database } = catalog.session;
  const position = positionAt(state.doc.toString(), pos, dialect);
  const { expected, start, typed, quote, qualifier, workbook } = position;
  // Suggestions come at every key, and most strings are no paths.
  if ((expected === 'string' && !workbook) || !(explicit || typed || quote || qualifier.length > 0)) return null;
  const metadata = new Metadata((sql) => withinWait(catalog.ask(sql)), dialect);
  const files = (folder: string): Promise<FolderEntry[]> => metadata.files(folder);
  const suggestions = await suggest(position, { metadata, database, listsWords: true, files });
  const typedFrom = start + quote.length;
  return {
    from: typedFrom + (expected === 'path' ? folderOf(state.sliceDoc(typedFrom, pos)).length : 0),
    options: suggestions.map((suggestion) => completionOf(suggestion, quote, dialect)),
    validFor: quote ? /^[^/'"`]*$/ : /^\w*$/,
  };
}
