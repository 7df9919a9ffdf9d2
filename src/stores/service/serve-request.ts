import type { IncomingMessage, ServerResponse } from 'node:http';
import { clearTimeout, setTimeout } from 'node:timers';
import { isServedBy } from '../../network/services';
import { numbered } from '../../text/count';
import { UsageError } from '../../text/usage-error';
import type { Blueprint } from '../../world/blueprint';
import { currentEngine } from '../../world/current-world';
import type { Engine } from '../../world/engine';
import { hostsOf } from '../../world/state/store';
import type { WireFault } from '../../world/tools/faults';
import { readRequest, type ServiceRequest } from './read-request';
import type { Reply, ServiceCopy } from './service-copy';

function storeFor({ stores }: Blueprint, url: URL) {
  return [...stores].find(([, { store }]) => isServedBy(hostsOf(store) ?? [], url));
}

/** The world of the running code, which need not have that service. */
export const engineFor = (url: URL) =>
  currentEngine(`The service ${url.host}`, (blueprint) => storeFor(blueprint, url) !== undefined);

/** Answers a request from the copy of the run that sent it. It resolves once any write is made, and before any stall. */
export async function serveRequest(incoming: IncomingMessage, outgoing: ServerResponse, origin: URL): Promise<void> {
  const engine = engineFor(origin);
  const subject = `The service ${origin.host} was used`;
  if (!engine) throw outsideRun(origin);
  const [name, entry] = storeFor(engine.blueprint, origin) ?? [];
  if (name === undefined || !entry)
    throw new UsageError(`${subject} in a world that lacks its store. Add that to the world's "stores".`);
  const request = await readRequest(incoming, origin.origin);
  const copy = engine.data.copyOf(entry.store) as ServiceCopy | undefined;
  const late = () => new UsageError(`${subject} after its run had ended. Await all work before the agent returns.`);
  if (!copy || engine.isClosed) throw late();
  for (const value of request.credentials) engine.scope.emit({ kind: 'credential', value });

  const isWrite = copy.isWrite(request);
  const counted = { ...request.sent, isWrite };
  const fault = engine.faults.dueOnRequest(name, counted);
  const reply = fault && !fault.afterWrite ? undefined : await copy.reply(request, engine);
  if (engine.isClosed && isWrite) throw late();
  // What the service has refused has no reply to lose.
  if (reply && (!fault || reply.status >= 400)) return send(outgoing, reply);
  if (!fault) return;
  engine.faults.fire(fault, counted);
  tellOf(fault, request, engine);
  const { status, stallMs } = fault;
  const fail = () => (status === undefined ? void outgoing.destroy() : send(outgoing, failure(status)));
  if (stallMs === 0) return fail();
  const timer = stallMs === Infinity ? undefined : setTimeout(fail, stallMs);
  copy.signal.addEventListener('abort', () => (clearTimeout(timer), outgoing.destroy()));
}

export const outsideRun = ({ host }: URL) =>
  new UsageError(
    `The service ${host} was used outside a run, where it has no data. Use it in a scenario, or after "await world.create()" in a test.`,
  );

function send(outgoing: ServerResponse, { status, headers, bytes }: Reply): void {
  const kept = headers.filter(([name]) => !/^(connection|content-length|transfer-encoding)$/.test(name));
  // A connection that was kept would be used by another run.
  outgoing
    .writeHead(status, [...kept, ['content-length', `${bytes.length}`], ['connection', 'close']].flat())
    .end(bytes);
}

const failure = (status: number): Reply => ({
  status,
  headers: [['content-type', 'application/json']],
  bytes: Buffer.from(JSON.stringify({ error: { message: 'The service could not answer.' } })),
});

/** No call's record shows it, since the tool may have coped. */
function tellOf(fault: WireFault, { sent }: ServiceRequest, engine: Engine): void {
  const calls = engine.callsInProgress();
  for (const call of calls) call.wireFaults = [...(call.wireFaults ?? []), fault];
  const numbers = calls.map(({ number }) => number);
  const during = numbers.length > 0 ? `During ${numbered('call', numbers)}` : 'Outside any call';
  const how = fault.status === undefined ? 'lost its connection' : `was answered with ${fault.status}`;
  const when = fault.afterWrite ? 'after it had taken effect' : 'before it took effect';
  engine.scope.emit({
    kind: 'note',
    text: `${during}, by a fault, ${sent.method} ${sent.path} to ${fault.store} ${how} ${when}.`,
  });
}
