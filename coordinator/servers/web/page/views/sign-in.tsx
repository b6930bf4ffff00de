import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiError, LoginView } from '../../../api.ts';
import { type Failure, failureOf, logIn } from '../client.ts';
import { Problem } from '../widgets.tsx';

interface SignInProps {
  /** Why the tab was not let in as it is. */
  readonly refusal: Failure;
  onLogin(login: LoginView): void;
}

const base64 = (text: string): string => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

export function SignIn({ refusal, onLogin }: SignInProps): VNode {
  const [error, setError] = useState<ApiError>();
  const submit = (event: Event): void => {
    event.preventDefault();
    const { user, secret } = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    const wrong = {
      code: 'ACCESS_DENIED',
      message: 'That token or secret is wrong. With a password, give the user too',
    };
    logIn(user ? `Basic ${base64(`${user}:${secret}`)}` : `Bearer ${secret}`).then(onLogin, (thrown) => {
      const failure = failureOf(thrown);
      setError(user || failure.code !== 'ACCESS_DENIED' ? failure : wrong);
    });
  };
  const takesLogins =
    refusal.code === 'ACCESS_DENIED' && !document.querySelector('meta[name=needs-link][content=true]');
  return (
    <form class="sign-in card" onSubmit={submit}>
      <h1 class="brand">
        <img src="icon.svg" alt="" />
        Springbok
      </h1>
      {takesLogins ? (
        <>
          <label>
            User
            <input name="user" autocomplete="username" autocapitalize="none" placeholder="Not needed with a token" />
          </label>
          <label>
            Password or token
            <input name="secret" type="password" autocomplete="current-password" required />
          </label>
          {error && <Problem error={error} />}
          <button type="submit" class="primary">
            Sign in
          </button>
        </>
      ) : (
        <p role="alert">{refusal.message}.</p>
      )}
    </form>
  );
}
