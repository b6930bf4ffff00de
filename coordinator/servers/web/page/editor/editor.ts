import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
  completionKeymap,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, toggleComment } from '@codemirror/commands';
import { EditorState, Prec } from '@codemirror/state';
import {
  Decoration,
  drawSelection,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  placeholder,
} from '@codemirror/view';
import { highlightsOf } from '../../../../client/editing/highlight.ts';
import { textOf, tokenize } from '../../../../sql/lexer.ts';
import { statementAt } from '../../../../sql/split-statements.ts';
import type { Catalog } from '../catalog.ts';
import { recall, remember } from '../tab-storage.ts';
import { complete, MAX_EDITED_LENGTH } from './completion.ts';

export interface EditorHost {
  catalog(): Catalog;
  run(script: string): void;
}

const LANGUAGE = [{ commentTokens: { line: '--' }, closeBrackets: { brackets: ['(', '[', "'", '"', '`'] } }];

export class Editor {
  readonly #view: EditorView;
  readonly #host: EditorHost;

  constructor(parent: HTMLElement, host: EditorHost) {
    const highlighting = EditorView.decorations.compute(['doc'], ({ doc }) => {
      const sql = doc.length > MAX_EDITED_LENGTH ? '' : doc.toString();
      const highlights = highlightsOf(sql, tokenize(sql, host.catalog().session.dialect));
      return Decoration.set(
        highlights.map(({ start, end, kind }) => Decoration.mark({ class: `sql-${kind}` }).range(start, end)),
      );
    });
    const handled = (action: () => void) => (): boolean => {
      action();
      return true;
    };
    const keys = [
      { key: 'Mod-Enter', run: handled(() => this.run()), shift: handled(() => this.#runStatement()) },
      { key: 'Mod-/', run: toggleComment },
      // Enter stays a new line, so that a suggestion never takes the place of a finished word.
      { key: 'Tab', run: acceptCompletion },
      ...completionKeymap.filter(({ key }) => key !== 'Enter'),
    ];
    this.#host = host;
    this.#view = new EditorView({
      parent,
      doc: recall<string>('draft') ?? '',
      extensions: [
        EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>('meta[name=style-nonce]')?.content ?? ''),
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && remember('draft', state.doc.toString())),
        EditorState.languageData.of(() => LANGUAGE),
        Prec.highest(keymap.of(keys)),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
        autocompletion({
          override: [(context) => complete(context, host.catalog())],
          icons: false,
          defaultKeymap: false,
        }),
        placeholder("SELECT * FROM 'sales.csv'"),
        // The browser's own highlight parts from the selection that Run takes once the editor loses the focus.
        drawSelection(),
        ...[lineNumbers(), highlightActiveLineGutter(), history(), closeBrackets(), highlighting],
      ],
    });
    this.#view.focus();
  }

  /** The selection, or else all. */
  run(): void {
    const { state } = this.#view;
    const { from, to, empty } = state.selection.main;
    closeCompletion(this.#view);
    this.#host.run(empty ? state.doc.toString() : state.sliceDoc(from, to));
  }

  insert(text: string): void {
    this.#view.dispatch(this.#view.state.replaceSelection(text), { scrollIntoView: true });
    this.#view.focus();
  }

  /** Adds a statement below the others, and selects it if there are any. */
  append(sql: string): void {
    const { doc } = this.#view.state;
    const before = doc.toString().trimEnd();
    const last = tokenize(before, this.#host.catalog().session.dialect).at(-1);
    // A comment may follow the last token.
    const ending = !last || last.text === ';' ? '' : last.end < before.length ? '\n;' : ';';
    const insert = `${before && `${ending}\n\n`}${sql}`;
    const head = before.length + insert.length;
    const changes = { from: before.length, to: doc.length, insert };
    this.#view.dispatch({
      changes,
      selection: { anchor: before ? head - sql.length : head, head },
      scrollIntoView: true,
    });
    this.#view.focus();
  }

  destroy(): void {
    this.#view.destroy();
  }

  #runStatement(): void {
    const { doc, selection } = this.#view.state;
    const script = doc.toString();
    // Just after a semicolon, the statement that it ends is meant.
    const position = script.slice(0, selection.main.head).replace(/;[ \t]*$/, '').length;
    closeCompletion(this.#view);
    this.#host.run(textOf(script, statementAt(script, position, this.#host.catalog().session.dialect)));
  }
}
