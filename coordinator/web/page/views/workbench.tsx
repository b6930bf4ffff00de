import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LoginView, SessionView } from '../../shared/api.ts';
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

type KeptSession = SessionView & Pick<LoginView, 'user'>;

function firstSession({ user, session }: LoginView): SessionView {
  const kept = recall<KeptSession>('session');
  return kept?.user === user ? kept : session;
}

export function Workbench({ login, isHidden }: { readonly login: LoginView; readonly isHidden: boolean }): VNode {
  const [catalog, setCatalog] = useState(() => new Catalog(firstSession(login)));
  const [run, setRun] = useState<Run>();
  const [running, setRunning] = useState<AbortController>();
  const container = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(null);
  const host = useRef<EditorHost>(null);

  const onSession = (session: SessionView): void => {
    remember('session', { ...session, user: login.user } satisfies KeptSession);
    setCatalog(new Catalog(session));
  };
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
    const open = (event: Event): void => editor.current?.append((event as CustomEvent<string>).detail);
    editorEvents.addEventListener('open', open);
    return () => editorEvents.removeEventListener('open', open);
  }, []);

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
