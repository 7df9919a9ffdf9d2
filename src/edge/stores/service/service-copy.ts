import { copyJson } from '../../../util/json/copy-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { recordIn, stringIn } from '../../model/protocols/loose';
import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import type { Forward } from '../../../core/world/reads';
import type { OwnCopy, OwnRun, OwnWrite } from '../../../core/state/store';
import { IdSource } from '../../../core/tools/id-source';
import { fitsPattern } from '../../../core/tools/request-pattern';
import type { ToolContext } from '../../../core/tools/tool-types';
import { forwardRead } from './forward-read';
import type { ServiceRequest } from './read-request';

export interface Service {
  answer?(request: Request, context: ToolContext<unknown>): unknown;
  reads: readonly string[];
  forwardReads: boolean;
}

/** What a copy needs of the world that it is in. */
export interface Setting {
  blueprint: { seed: number; now: string };
  forward: Forward;
}

/** MCP posts everything to one path. By its specification, these methods change nothing. */
const MCP_READ = /^(initialize|ping|server\/discover|notifications\/.+|.+\/list|resources\/read|prompts\/get)$/;

/** A response that can be sent more than once. */
export interface Reply {
  status: number;
  headers: [string, string][];
  bytes: Uint8Array;
}

/** With these two redirects, the client sends the request again. */
export const hasTakenEffect = (status: number) => status < 400 && status !== 307 && status !== 308;

/** One run's view of a service: what it has been sent, and the state that its `answer` keeps. */
export class ServiceCopy implements OwnCopy {
  private readonly state: Record<string, Json>;
  private sent: readonly Json[];
  private keys: readonly string[];
  /** Since the last look. */
  private answered: { sent?: Json; isBesideCall: boolean }[] = [];
  private readonly byKey = new Map<string, Promise<Reply>>();
  private readonly closing = new AbortController();
  private ids: IdSource | undefined;

  constructor(
    private readonly service: Service,
    { sent, ...state }: JsonObject,
    private readonly run: Pick<OwnRun, 'isBesideCall'>,
    readonly settle: () => Promise<void>,
  ) {
    this.sent = sent as Json[];
    this.state = copyJson(state, { subject: 'The state' }) as Record<string, Json>;
    this.keys = Object.keys(state);
  }

  /** Aborts when its run ends. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  isWrite({ sent, headers }: ServiceRequest): boolean {
    const { jsonrpc, method: called } = recordIn(sent.body);
    if (jsonrpc === '2.0' && MCP_READ.test(stringIn(called))) return false;
    const methods = [sent.method, headers.get('x-http-method-override')?.toUpperCase() ?? sent.method];
    return !methods.every(
      (method) =>
        ['GET', 'HEAD', 'OPTIONS'].includes(method) ||
        this.service.reads.some((pattern) => fitsPattern(pattern, { ...sent, method })),
    );
  }

  async reply(request: ServiceRequest, engine: Setting): Promise<Reply> {
    const given = this.isWrite(request) ? request.headers.get('idempotency-key') : null;
    if (!given) return this.answer(request, engine);
    const key = JSON.stringify([request.url.host, request.sent.method, request.sent.path, given]);
    const first = this.byKey.get(key) ?? this.answer(request, engine);
    this.byKey.set(key, first);
    const reply = await first;
    // A write that was refused has not been made, and may be tried again.
    if (!hasTakenEffect(reply.status) && this.byKey.get(key) === first) this.byKey.delete(key);
    return reply;
  }

  takeWrites(): OwnWrite[] {
    const { answered, state } = this;
    if (answered.length === 0) return [];
    this.answered = [];
    const writes = [true, false].flatMap((isBesideCall): OwnWrite[] => {
      const added = answered.flatMap((each) => (each.isBesideCall === isBesideCall && each.sent) || []);
      return added.length > 0 ? [{ path: ['sent'], value: (this.sent = [...this.sent, ...added]), isBesideCall }] : [];
    });
    if (Object.hasOwn(state, 'sent')) throw new Error('Its "answer" set state.sent, which is the list of its writes.');
    const keys = [...new Set([...this.keys, ...(this.keys = Object.keys(state))])];
    const isBesideCall = answered.every((each) => each.isBesideCall);
    return [...writes, ...keys.map((key) => ({ path: [key], value: state[key], isBesideCall }))];
  }

  close(): void {
    this.closing.abort();
  }

  private async answer(request: ServiceRequest, engine: Setting): Promise<Reply> {
    const isBesideCall = this.run.isBesideCall();
    const isWrite = this.isWrite(request);
    const response =
      (await this.ask(request, engine)) ?? (isWrite ? Response.json({}) : await this.read(request, engine));
    const { status } = response;
    // A response that `fetch` gave has been unpacked.
    const headers = [...response.headers].filter(([name]) => !response.url || name !== 'content-encoding');
    const reply = { status, headers, bytes: new Uint8Array(await response.arrayBuffer()) };
    this.answered.push({ isBesideCall, ...(isWrite && hasTakenEffect(status) && { sent: request.sent }) });
    return reply;
  }

  private async ask({ url, headers, bytes, sent: { method } }: ServiceRequest, { blueprint }: Setting) {
    const { newId } = (this.ids ??= new IdSource(blueprint.seed));
    const subject = `The "answer" of the service, for ${method} ${url.host}${url.pathname},`;
    const body = bytes.length > 0 && method !== 'GET' && method !== 'HEAD' ? bytes : null;
    let response: unknown;
    try {
      const context = { state: this.state, newId, now: new Date(blueprint.now) };
      response = await this.service.answer?.(new Request(url, { method, headers, body }), context);
    } catch (error) {
      throw new UsageError(`${subject} threw: ${messageOf(error)}. To refuse a request, return a status from 400.`);
    }
    if (response === undefined || response === null) return undefined;
    if ((response as Response).status === 0)
      throw new UsageError(`${subject} returned Response.error(). To lose a connection, use a fault.`);
    if (typeof (response as Partial<Response>).arrayBuffer === 'function') return response as Response;
    throw new UsageError(`${subject} returned ${print(response, 60)}. Return a Response, such as Response.json(…).`);
  }

  private read(request: ServiceRequest, engine: Setting): Promise<Response> {
    if (this.service.forwardReads) return forwardRead(request, engine.forward, this.signal);
    const { url, sent } = request;
    throw new UsageError(
      `The app sent ${sent.method} ${url.host}${url.pathname}, a read that nothing answers. ` +
        'Answer it in the "answer" of serviceStore(), or set forwardReads: true to ask the real host.',
    );
  }
}
