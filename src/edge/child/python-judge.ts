// Decides for a Python child, so that the policy is written once. It reads a line of JSON, and answers with one.
import { createInterface } from 'node:readline';
import { messageOf } from '../../util/text/message-of';
import { APP, type Effect } from '../../core/world/effect';
import type { Guard } from '../../core/world/guard';
import { isAllowed } from '../addresses';
import { check, checkAll } from '../hooks/checkpoint';
import { readCommand, type Start } from '../hooks/read-command';
import { childGuard } from './child-guard';
import { LINK_VARIABLE, linkVariables, newLink, report, type Link, type Variables } from './link';
import { credentialsFor, proxyVariables, tunnelRequest } from './proxy-variables';

/** `canSet` says that the program can still be given other variables. `place` is the line that is asking. */
type Question = ({ effect: Effect } | { start: Start; canSet: boolean } | { authority: true } | { proxy: true }) & {
  place: string | null;
};

interface Answer {
  /** For the program that is to start, or for native code. */
  variables?: Variables;
  /** The host is real, so later writes to the socket must be asked for too. */
  isDeclared?: boolean;
  /** Where the connection is to go instead, and what is to be sent there first. */
  relay?: { port?: number; request: string };
  authority?: string;
}

const { folder, isApp } = JSON.parse(process.env[LINK_VARIABLE] ?? '') as Link;
const ofChild = childGuard(folder, isApp ? APP : 'Python child');

function onEffect(effect: Effect, guard: Guard): Answer {
  const destination = effect.kind === 'network' && effect.isConnecting && effect.url;
  const route = destination && guard.route?.(destination);
  if (route === 'direct') return {};
  if (route) {
    const relay = { port: route.port, request: tunnelRequest(destination, route, 'python') };
    return { relay, isDeclared: isAllowed(new URL(destination), guard.policy()?.hosts ?? []) };
  }
  let isDeclared = true;
  check(effect, { ...guard, passed: (_, declared) => (isDeclared = declared || !guard.policy()) });
  return { isDeclared };
}

function onStart(start: Start, canSet: boolean, guard: Guard): Answer {
  const policy = guard.policy();
  const { unwatched, expected } = readCommand(start, policy);
  checkAll(unwatched, guard);
  const link = newLink(folder, policy);
  if (expected !== undefined && canSet) report(folder, { kind: 'started', id: link.id, program: expected });
  const proxy = unwatched.length > 0 && proxyVariables(folder, policy?.relay);
  return { variables: { ...linkVariables(link, start.env), ...proxy } };
}

/** The relay makes its authority when that is first asked for. */
async function findAuthority(): Promise<string | undefined> {
  const { relay } = ofChild.policy() ?? {};
  if (relay?.port === undefined || relay.authority !== undefined) return relay?.authority;
  const headers = { 'proxy-authorization': credentialsFor(relay, 'python') };
  return (await fetch(`http://127.0.0.1:${relay.port}/authority`, { headers })).text();
}

async function answer({ place, ...question }: Question): Promise<Answer> {
  const guard: Guard = { ...ofChild, refuse: (refusal) => ofChild.refuse({ ...refusal, place: place ?? undefined }) };
  if ('authority' in question) return { authority: await findAuthority() };
  if ('proxy' in question) {
    const { relay, hosts = [] } = ofChild.policy() ?? {};
    const variables = proxyVariables(folder, relay && { ...relay, authority: await findAuthority() });
    // Native code may trust only certificates of its own, and must still reach what is allowed.
    return { variables: { ...variables, NO_PROXY: hosts.join(), no_proxy: hosts.join() } };
  }
  return 'effect' in question ? onEffect(question.effect, guard) : onStart(question.start, question.canSet, guard);
}

createInterface(process.stdin).on('line', (line) => {
  void answer(JSON.parse(line) as Question)
    .catch((error: unknown) => ({ refusal: messageOf(error) }))
    .then((given) => console.log(JSON.stringify(given)));
});
