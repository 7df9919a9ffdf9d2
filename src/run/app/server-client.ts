import type { SerializedCookieJar } from 'tough-cookie';
import { requireOutside } from '../../edge/gate';
import { print } from '../../util/json/print';
import { parseStructured } from '../../util/json/parse-json';
import { tag, tagOf } from '../../util/realms';
import { isCredential } from '../../util/text/credentials';
import type { Secrets } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import type { Server } from './server-options';

/** What goes with a user's requests. */
export interface SignIn {
  cookies?: SerializedCookieJar;
  headers?: Record<string, string>;
}

/** A shorter value is a setting, such as a language. */
const LONG = /^[^\s/]{16}/;

interface Options {
  secrets: Secrets;
  signal: AbortSignal;
  /** Hears of each request as it is sent. */
  onSent(name: string, response: Promise<Response>): unknown;
}

const fetchCookie = () => (requireOutside('fetch-cookie') as typeof import('fetch-cookie')).default;

export const signInOf = (server: Server) => tagOf<SignIn>(server, 'sign-in') ?? {};

export function noteCredentials(headers: Record<string, unknown>, secrets: Secrets): void {
  for (const [name, value] of Object.entries(headers)) {
    if (typeof value !== 'string') continue;
    if (isCredential('header', name, value) || (/session|jwt|auth/i.test(name) && LONG.test(value))) secrets.add(value);
  }
}

/** A user's own cookies. `noteSecrets` is to be called after each answer. */
export function cookieJarOf(signIn: SignIn, secrets: Secrets) {
  const { CookieJar } = fetchCookie().toughCookie;
  const jar = signIn.cookies ? CookieJar.deserializeSync(signIn.cookies) : new CookieJar();
  function noteSecrets(): void {
    for (const { value } of jar.serializeSync()?.cookies ?? [])
      if (typeof value === 'string' && LONG.test(value)) secrets.add(value);
  }
  noteSecrets();
  return { jar, noteSecrets };
}

/** One user's requests to an app, with cookies of their own. */
export function serverClient(port: number, signIn: SignIn, { secrets, signal, onSent }: Options) {
  const { jar, noteSecrets } = cookieJarOf(signIn, secrets);
  const url = `http://localhost:${port}`;

  async function send(path: string, init: RequestInit): Promise<Response> {
    const target = URL.canParse(path, url) ? new URL(path, url) : undefined;
    if (typeof path !== 'string' || target?.origin !== url)
      throw new UsageError(`server.fetch() takes a path of the app, such as "/api/chat", and not ${print(path)}.`);
    const headers = new Headers(signIn.headers);
    // As a browser does. Frameworks refuse a write with cookies and no origin.
    if (!/^(GET|HEAD)$/i.test(init.method ?? 'GET')) headers.set('origin', url);
    if (parseStructured(init.body)) headers.set('content-type', 'application/json');
    for (const [name, value] of new Headers(init.headers)) headers.set(name, value);
    const response = await fetchCookie()(fetch, jar)(target.href, {
      signal,
      ...init,
      headers: Object.fromEntries(headers),
    });
    noteSecrets();
    return response;
  }

  noteCredentials(signIn.headers ?? {}, secrets);
  const server: Server = {
    url,
    fetch(path, init = {}) {
      const response = send(path, init);
      onSent(`${init.method?.toUpperCase() ?? 'GET'} ${String(path).split('?')[0]}`, response);
      return response;
    },
  };
  return { server: tag(server, 'sign-in', signIn), cookies: () => jar.serializeSync() };
}
