import type { Engine } from '../../core/world/engine';
import { isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { serverClient, type SignIn } from './server-client';
import type { ServerOptions } from './server-options';

/** Runs a server's `setup`. An error's status that it has not looked at fails it, since runs would go on signed out or with no data. */
export async function runSetup(
  { setup }: ServerOptions,
  port: number,
  engine: Engine,
  signal: AbortSignal,
): Promise<SignIn> {
  const sent: Promise<unknown>[] = [];
  const unheeded = new Map<Response, string>();
  async function follow(name: string, response: Response): Promise<void> {
    const { status, ok } = response;
    if (status < 400) return;
    const copy = response.clone();
    unheeded.set(response, '');
    for (const [key, value] of Object.entries({ status, ok }))
      Object.defineProperty(response, key, { get: () => (unheeded.delete(response), value) });
    const text = await copy.text();
    const words = `${name} was answered with ${status}: ${text.startsWith('<') ? 'a page' : oneLine(text, 300)}`;
    if (unheeded.has(response)) unheeded.set(response, words);
  }
  const { server, cookies } = serverClient(
    port,
    {},
    {
      secrets: engine.secrets,
      signal,
      onSent: (name, response) => sent.push(response.then((each) => follow(name, each))),
    },
  );
  const [ending] = await Promise.allSettled([engine.within(async () => setup?.(server))]);
  await Promise.allSettled(sent);
  if (ending.status === 'fulfilled' && unheeded.size === 0)
    return { cookies: cookies(), headers: headersIn(ending.value) };
  const cause =
    ending.status === 'rejected' ? messageOf(ending.reason) : 'If such an answer is right, read its status.';
  throw new Error(['Its "setup" failed.', ...[...unheeded.values()].slice(0, 3), cause].join('\n'));
}

/** A `setup` that ends in a request returns that request's response without meaning to. */
function headersIn(given: unknown): Record<string, string> | undefined {
  if (given === undefined || given === null || (typeof given === 'object' && 'status' in given && 'body' in given))
    return undefined;
  const headers = given instanceof Headers ? Object.fromEntries(given) : given;
  if (isRecord(headers) && Object.values(headers).every((value) => typeof value === 'string'))
    return headers as Record<string, string>;
  // The value is not quoted, since it may be a credential.
  throw new Error(
    'Its "setup" must return nothing, or headers whose values are all strings, as in { authorization: `Bearer ${token}` }.',
  );
}
