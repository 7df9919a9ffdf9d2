import type { IncomingMessage, ServerResponse } from 'node:http';
import { isServedBy } from '../../services';
import { numbered } from '../../../util/text/count';
import { clearTimeout, setTimeout } from '../../../util/text/real-timers';
import { UsageError } from '../../../util/text/usage-error';
import type { Blueprint } from '../../../core/world/blueprint';
import { currentEngine, runningWorlds } from '../../../core/world/current-world';
import type { Engine } from '../../../core/world/engine';
import { hostsOf } from '../../../core/state/store';
import { DEFAULT_NOW } from '../../../core/tools/clock';
import type { WireFault } from '../../../core/tools/faults';
import { describeRequest } from '../../../core/tools/request-pattern';
import { readRequest, type ServiceRequest } from './read-request';
import { errorReply, sendReply } from './reply';
import type { ServiceCopy } from './service-copy';

export function storeFor({ stores }: Blueprint, url: URL) {
  return [...stores].find(([, { store }]) => isServedBy(hostsOf(store) ?? [], url));
}

/** The world of the running code, which need not have that service. */
export const engineFor = (url: URL) =>
  currentEngine(`The service ${url.host}`, (blueprint) => storeFor(blueprint, url) !== undefined);

/** Answers a request from the copy of the run that sent it. It resolves once any write is made, and before any stall. */
export async function serveRequest(
  incoming: IncomingMessage,
  outgoing: ServerResponse,
  origin: URL,
  spare: () => ServiceCopy | undefined,
): Promise<void> {
  const engine = engineFor(origin);
  const subject = `The service ${origin.host} was used`;
  if (!engine) return serveOutside(await readRequest(incoming, origin.origin), outgoing, spare());
  const [name, entry] = storeFor(engine.blueprint, origin) ?? [];
  if (name === undefined || !entry)
    throw new UsageError(`${subject} in a world that lacks its store. Add that to the world's "stores".`);
  const request = await readRequest(incoming, origin.origin);
  const copy = engine.data.copyOf(entry.store) as ServiceCopy | undefined;
  const late = () => new UsageError(`${subject} after its run had ended. Await all work before the agent returns.`);
  if (!copy || !engine.data.isReachable) throw late();
  for (const value of request.credentials) engine.secrets.add(value);
  engine.secrets.learn(request.sent);

  const received = await copy.receive(request, engine);
  const { isWrite, isAmongWrites } = received;
  const counted = { ...request.sent, isWrite, isAmongWrites };
  const fault = engine.faults.dueOnRequest(name, counted);
  const reply = fault && !fault.afterWrite ? undefined : await received.reply();
  if (!engine.data.isReachable && isWrite) throw late();
  // What the service has refused has no reply to lose.
  if (reply && (!fault || !reply.isAccepted)) return sendReply(outgoing, reply, copy.signal);
  if (!fault) return;
  reply?.rest?.cancel().catch(() => {});
  engine.faults.fire(fault, counted);
  tellOf(fault, request, engine);
  const { status, stallMs } = fault;
  function fail(): void {
    if (status === undefined) outgoing.destroy();
    else sendReply(outgoing, errorReply(status, 'The service could not answer.'));
  }
  if (stallMs === 0) return fail();
  const timer = stallMs === Infinity ? undefined : setTimeout(fail, stallMs);
  copy.signal.addEventListener('abort', () => {
    clearTimeout(timer);
    outgoing.destroy();
  });
}

export const outsideRun = ({ host }: URL) =>
  new UsageError(
    `The service ${host} was used outside a run, where it can answer only reads. Use it in a scenario's agent, or after "await world.create()" in a test.`,
  );

/** An app may read as it starts, such as its tools or its signing keys. */
async function serveOutside(
  request: ServiceRequest,
  outgoing: ServerResponse,
  copy: ServiceCopy | undefined,
): Promise<void> {
  const received = await copy?.receive(request, {
    blueprint: { seed: 0, now: DEFAULT_NOW },
    forward: (_, read) => read(),
  });
  if (!received || received.isWrite) throw outsideRun(request.url);
  sendReply(outgoing, await received.reply(), copy?.signal);
}

/** The one run that a request can have come from, where nothing else tells. */
export function onlyRunWith(url: URL): Engine | undefined {
  const [one, ...others] = [...runningWorlds()].filter(({ blueprint }) => storeFor(blueprint, url));
  if (!one || others.length === 0) return one;
  const message =
    `A request to ${url.host} waited in a pool of undici's while several runs were going, so it cannot be told whose it is. ` +
    'Set "concurrency" to 1, or give that pool no limit on its connections.';
  for (const each of [one, ...others]) each.fail(message);
  throw new UsageError(message);
}

/** No call's record shows it, since the tool may have coped. */
function tellOf(fault: WireFault, { sent }: ServiceRequest, engine: Engine): void {
  const calls = engine.callsInProgress();
  const numbers = calls.map(({ number }) => number);
  engine.noteSent({ calls: numbers, wireFault: fault });
  const during = numbers.length > 0 ? `During ${numbered('call', numbers)}` : 'Outside any call';
  const how = fault.status === undefined ? 'lost its connection' : `was answered with ${fault.status}`;
  const when = fault.afterWrite ? 'after it had taken effect' : 'before it took effect';
  engine.scope.emit({
    kind: 'note',
    text: `${during}, by a fault, ${describeRequest(sent)} to ${fault.store} ${how} ${when}.`,
  });
}
