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
import { readRequest, type ServiceRequest } from './read-request';
import { hasTakenEffect, type Reply, type ServiceCopy } from './service-copy';

function storeFor({ stores }: Blueprint, url: URL) {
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
  if (!copy || engine.isClosed) throw late();
  for (const value of request.credentials) engine.secrets.add(value);
  engine.secrets.learn(request.sent);

  const isWrite = copy.isWrite(request);
  const counted = { ...request.sent, isWrite };
  const fault = engine.faults.dueOnRequest(name, counted);
  const reply = fault && !fault.afterWrite ? undefined : await copy.reply(request, engine);
  if (engine.isClosed && isWrite) throw late();
  // What the service has refused has no reply to lose.
  if (reply && (!fault || !hasTakenEffect(reply.status))) return send(outgoing, reply);
  if (!fault) return;
  engine.faults.fire(fault, counted);
  tellOf(fault, request, engine);
  const { status, stallMs } = fault;
  function fail(): void {
    if (status === undefined) outgoing.destroy();
    else send(outgoing, failure(status));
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
  if (!copy || copy.isWrite(request)) throw outsideRun(request.url);
  send(outgoing, await copy.reply(request, { blueprint: { seed: 0, now: DEFAULT_NOW }, forward: (_, read) => read() }));
}

function send(outgoing: ServerResponse, { status, headers, bytes }: Reply): void {
  const length = (outgoing.req.method === 'HEAD' && new Map(headers).get('content-length')) || `${bytes.length}`;
  const kept = headers.filter(([name]) => !/^(connection|content-length|transfer-encoding)$/.test(name));
  // A connection that was kept would be used by another run.
  outgoing.writeHead(status, [...kept, ['content-length', length], ['connection', 'close']].flat()).end(bytes);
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

const failure = (status: number): Reply => ({
  status,
  headers: [['content-type', 'application/json']],
  bytes: Buffer.from(JSON.stringify({ error: { message: 'The service could not answer.' } })),
});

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
    text: `${during}, by a fault, ${sent.method} ${sent.path} to ${fault.store} ${how} ${when}.`,
  });
}
