import { createHook } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { Socket } from 'node:net';
import { intercept } from '../../../util/intercept';
import { getOrInsert } from '../../../util/memoize';

/** Something that has been started, and will call back. */
export interface Work {
  isGoing(): boolean;
  isRequest?: boolean;
  /** For an HTTP request: its server, until that begins to answer. */
  unansweredBy?(): string | undefined;
}

/** `key` stands for the work, so that it can be ended or replaced. */
export interface WorkLog {
  /** Whether the code that is running is followed. */
  follows(): boolean;
  start(key: unknown, work: Work): void;
  going: Pick<Map<unknown, Work>, 'get' | 'delete'>;
}

type Stop = () => void;

/** Tells the log of all that the followed code starts, until the result is called. */
export function followWork(log: WorkLog): Stop {
  const stops = [followResources(log), followRequests(log), followSockets(log)];
  return () => stops.forEach((stop) => stop());
}

/** These call back once, and Node waits for them. */
const CALLS_BACK_ONCE = /^(FSREQ\w+|FILEHANDLECLOSEREQ|GET\w+REQWRAP|QUERYWRAP|\w+CONNECTWRAP)$/;
/** These say whether they still keep the process alive. Servers and watchers do too, but have no end to wait for. */
const HOLDS_PROCESS = /^(Immediate|PROCESSWRAP|WORKER)$/;

/** What can be asked of Node's resources, by their type. */
type Resource = NodeJS.Timeout & { ondone?: unknown };

const holdsProcess = (resource: Resource) => resource.hasRef() === true;
/** A job of node:crypto has none if it was done on the spot. */
const hasCallback = (job: Resource) => job.ondone !== undefined;

/** By a weak reference, since a resource holds its async context, and with it a whole run. */
function asking<T extends object>(reference: WeakRef<T>, question: (target: T) => boolean): () => boolean {
  return () => {
    const target = reference.deref();
    return target !== undefined && question(target);
  };
}

/** Files, look-ups, child processes and threads. There is no `destroy` hook, since it slows every promise. */
function followResources(log: WorkLog): Stop {
  const hook = createHook({
    init(id, type, _trigger, resource: Resource) {
      if (type === 'PROMISE' || type === 'TickObject' || type === 'Timeout' || !log.follows()) return;
      const reference = new WeakRef(resource);
      const isGoing = (question: (each: Resource) => boolean) => ({ isGoing: asking(reference, question) });
      if (CALLS_BACK_ONCE.test(type)) log.start(id, { isGoing: () => true });
      else if (HOLDS_PROCESS.test(type)) log.start(reference, isGoing(holdsProcess));
      else if (type.endsWith('REQUEST')) log.start(id, isGoing(hasCallback));
    },
    after: (id) => log.going.delete(id),
  }).enable();
  return () => hook.disable();
}

/** A request lasts until its answer is whole, on whatever connection. */
function followRequests(log: WorkLog): Stop {
  const answered = new WeakSet<object>();
  const channels = Object.entries({
    'undici:request:create'({ request }: { request: { origin: unknown; upgrade?: unknown } }) {
      if (!log.follows() || request.upgrade) return;
      const unansweredBy = () => (answered.has(request) ? undefined : String(request.origin));
      log.start(request, { isGoing: () => true, isRequest: true, unansweredBy });
    },
    'undici:request:headers': ({ request }: { request: object }) => answered.add(request),
    'undici:request:trailers': ({ request }: { request: object }) => log.going.delete(request),
    'undici:request:error': ({ request }: { request: object }) => log.going.delete(request),
    'http.client.request.start'({ request }: { request: ClientRequest }) {
      if (!log.follows()) return;
      const unansweredBy = () => `${request.protocol}//${String(request.getHeader('host') ?? request.host)}`;
      log.start(request, { isGoing: () => !request.destroyed, isRequest: true, unansweredBy });
      request.once('close', () => log.going.delete(request));
    },
    // Despite its name, it is published when the answer begins.
    'http.client.response.finish'({ request, response }: { request: ClientRequest; response: IncomingMessage }) {
      const isGoing = () => !response.complete && !response.destroyed;
      Object.assign(log.going.get(request) ?? {}, { isGoing, unansweredBy: undefined });
    },
  }) as [string, (message: unknown) => void][];
  for (const channel of channels) subscribe(...channel);
  return () => channels.forEach((channel) => unsubscribe(...channel));
}

/** Redis answers these only once there is something to read, and a queue's worker sends one whenever it is idle. */
const BLOCKING_READ = /^\*\d+\r\n\$\d+\r\n(b\w+pop\w*|blmove|xread(group)?\r\n[^]*\nblock)\r\n/i;

/** A client that has spoken last awaits an answer, whoever opened its connection. A client that is idle in a pool has not. */
function followSockets(log: WorkLog): Stop {
  const references = new WeakMap<Socket, WeakRef<Socket>>();
  return intercept(Socket.prototype, 'write', (call, [chunk], receiver) => {
    const socket = receiver as Socket & { server?: unknown };
    if (log.follows() && !socket.server && socket !== process.stdout && socket !== process.stderr) {
      const reference = getOrInsert(references, socket, () => new WeakRef(socket));
      const { bytesRead } = socket;
      const isGoing = asking(reference, (each) => each.readable && each.bytesRead === bytesRead);
      if (typeof chunk === 'string' && BLOCKING_READ.test(chunk)) log.going.delete(reference);
      else log.start(reference, { isGoing });
    }
    return call();
  });
}
