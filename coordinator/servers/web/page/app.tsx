import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LoginView } from '../../api.ts';
import { type Failure, failureOf, logIn, loginEvents, logOut } from './client.ts';
import { useRoute } from './hooks.ts';
import { Daemons } from './views/daemons.tsx';
import { Queries } from './views/queries.tsx';
import { QueryPage } from './views/query-page.tsx';
import { SignIn } from './views/sign-in.tsx';
import { Workbench } from './views/workbench.tsx';

const SECTIONS = { '': 'Editor', queries: 'Queries', daemons: 'Daemons' };

/** `springbok ui` puts its token in the address, where it must not stay. */
function takeToken(): string | undefined {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (token) history.replaceState(null, '', location.pathname);
  return token && `Bearer ${token}`;
}

function Pages({ login }: { readonly login: LoginView }): VNode {
  const [section = '', id = ''] = useRoute().split('/');
  const isQuery = section === 'queries' && /^[\da-f-]{36}$/.test(id);
  return (
    <>
      <header class="top">
        <a class="brand" href="#/" title={`Version ${login.version}`}>
          <img src="icon.svg" alt="" />
          Springbok
        </a>
        <nav>
          {Object.entries(SECTIONS).map(([path, title]) => (
            <a key={path} href={`#/${path}`} aria-current={path === section ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        {login.user && <span class="muted">{login.user}</span>}
        {login.needsLogin && (
          <button type="button" class="quiet" onClick={logOut}>
            Sign out
          </button>
        )}
      </header>
      {/* The workbench stays in place, so that its query runs on while another page shows. */}
      <Workbench login={login} isHidden={section === 'queries' || section === 'daemons'} />
      {section === 'queries' && (isQuery ? <QueryPage id={id} /> : <Queries />)}
      {section === 'daemons' && <Daemons />}
    </>
  );
}

export function App(): VNode | null {
  const [login, setLogin] = useState<LoginView>();
  const [refusal, setRefusal] = useState<Failure>();
  useEffect(() => {
    const refuse = (error: unknown): void => {
      setLogin(undefined);
      setRefusal(failureOf(error));
    };
    // A restart voids the tab's ticket, but a server without logins needs none.
    const enter = (credentials?: string): void =>
      void logIn(credentials)
        .catch(() => logIn(''))
        .then(setLogin, refuse);
    enter(takeToken());
    addEventListener('hashchange', () => location.hash.startsWith('#token=') && enter(takeToken()));
    loginEvents.addEventListener('refused', () => enter(''));
  }, []);
  if (login) return <Pages key={login.user} login={login} />;
  return refusal ? <SignIn refusal={refusal} onLogin={setLogin} /> : null;
}
