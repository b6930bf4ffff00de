import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LoginView, SessionView } from '../../../api.ts';
import { Catalog } from '../catalog.ts';
import { Editor, type EditorHost } from '../editor/editor.ts';
import { ResultPane } from '../results/result-pane.tsx';
import { type Run, runScript } from '../run-script.ts';
import { recall, remember } from '../tab-storage.ts';
import { Icon } from '../widgets.tsx';
import { Sources } from './sources.tsx';

const MODIFIER = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl';

/** Other pages fire a `CustomEvent` named `open` here, to put SQL in the editor. */
export const editorEvents = new EventTarget();

export function Workbench({ login, isHidden }: { readonly login: LoginView; readonly isHidden: boolean }): VNode {
  const [catalog, setCatalog] = useState(() => new Catalog(recall<SessionView>('session') ?? login.session));
  const [run, setRun] = useState<Run>();
  const [running, setRunning] = useState<AbortController>();
  /** SQL from another page waits here until the editor shows, as a hidden editor cannot take the focus. */
  const [opened, setOpened] = useState<string>();
  const container = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(null);
  const host = useRef<EditorHost>(null);

  const onSession = (session: SessionView): void => setCatalog(new Catalog(session));
  useLayoutEffect(() => {
    if (catalog.session !== login.session) remember('session', catalog.session);
  }, [catalog]);
  host.current = {
    catalog: () => catalog,
    run(script): void {
      if (running) return;
      const controller = new AbortController();
      setRunning(controller);
      const listener = { signal: controller.signal, onChange: setRun, onSession };
      void runScript(script, catalog.session, listener).finally(() => setRunning(undefined));
    },
  };
  useLayoutEffect(() => {
    const current = (): EditorHost => host.current as EditorHost;
    editor.current = new Editor(container.current as HTMLElement, {
      catalog: () => current().catalog(),
      run: (script) => current().run(script),
    });
    return () => editor.current?.destroy();
  }, []);
  useEffect(() => {
    const open = (event: Event): void => setOpened((event as CustomEvent<string>).detail);
    editorEvents.addEventListener('open', open);
    return () => editorEvents.removeEventListener('open', open);
  }, []);
  useLayoutEffect(() => {
    if (opened === undefined || isHidden) return;
    editor.current?.append(opened);
    setOpened(undefined);
  }, [opened, isHidden]);
  // A script must not go on under the login of the tab's next user.
  useLayoutEffect(() => () => running?.abort(), [running]);

  const tryOut = (sql: string): void => {
    editor.current?.append(sql);
    editor.current?.run();
  };
  const { database, dialect } = catalog.session;
  return (
    <main class="workbench" hidden={isHidden}>
      <Sources
        catalog={catalog}
        folders={login.folders}
        refresh={() => setCatalog(new Catalog(catalog.session))}
        insert={(text) => editor.current?.insert(text)}
        tryOut={tryOut}
      />
      <div class="work">
        <div class="toolbar">
          {running ? (
            <button type="button" class="danger" onClick={() => running.abort()}>
              <Icon name="stop" /> Cancel
            </button>
          ) : (
            <button type="button" class="primary" onClick={() => editor.current?.run()}>
              <Icon name="run" /> Run
            </button>
          )}
          <span class="muted hint">
            <kbd>{MODIFIER}+Enter</kbd> runs the selection or all, <kbd>{MODIFIER}+Shift+Enter</kbd> one statement
          </span>
          <span class="chip" title="USE changes it">
            <Icon name="database" /> {database}
          </span>
          <span class="chip" title="SET dialect changes it">
            {dialect} SQL
          </span>
        </div>
        <div class="editor" ref={container} />
        <ResultPane run={run} tryOut={tryOut} />
      </div>
    </main>
  );
}
