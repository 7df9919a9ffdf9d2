import { copyJson } from '../../../util/json/copy-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { memoizeWeakly } from '../../../util/memoize';
import { UsageError } from '../../../util/text/usage-error';
import type { OwnCopy, OwnRun, OwnWrite } from '../../../core/state/store';
import { IdSource } from '../../../core/tools/id-source';
import { describeRequest } from '../../../core/tools/request-pattern';
import { forwardRead, type Forwarder } from './forward-read';
import { isRead, isReadRoute, shakesHands } from './is-read';
import type { ServiceRequest } from './read-request';
import { KeyedWrites, MovedWrites } from './repeats';
import { readReply, type Reply } from './reply';
import { askAnswer, askReads, type AnswerContext, type ParsedRequest } from './user-code';

export interface Service {
  answer?: (request: Request, context: AnswerContext<unknown>) => unknown;
  reads: readonly string[] | ((request: ParsedRequest) => unknown);
  forwardReads: boolean;
  idempotencyKey: string | false;
}

/** What a copy needs of the world that it is in. */
export interface Setting extends Forwarder {
  blueprint: { seed: number; now: string };
}

/** A request that the service has received, and has not answered yet. */
export interface Received {
  isWrite: boolean;
  /** It is a read, at a method and path where writes may arrive too. */
  isAmongWrites: boolean;
  reply(): Promise<Reply>;
}

/** By world, since a write may be sent on to another store's host. */
const movedWrites = memoizeWeakly((_: Setting) => new MovedWrites());

/** One run's view of a service: what it has been sent, and the state that its `answer` keeps. */
export class ServiceCopy implements OwnCopy {
  private readonly state: Record<string, Json>;
  private sent: readonly Json[];
  private keys: readonly string[];
  /** Since the last look. */
  private answered: { edit?: (sent: Json[]) => void; isBesideCall: boolean }[] = [];
  /** An answer's stream may change the state at any time. */
  private hasStreamed = false;
  private readonly keyed = new KeyedWrites();
  private readonly mcpPaths = new Set<string>();
  private closing = new AbortController();
  private ids: IdSource | undefined;

  constructor(
    private readonly service: Service,
    { sent, ...state }: JsonObject,
    private readonly run: Pick<OwnRun, 'isBesideCall'> & { onLook?(): void },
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

  async receive(request: ServiceRequest, setting: Setting): Promise<Received> {
    movedWrites(setting).noteRequest(request);
    const { reads, idempotencyKey } = this.service;
    const isList = typeof reads !== 'function';
    const isWrite = !(isList
      ? isRead(request, reads, this.mcpPaths.has(endpointOf(request)))
      : await askReads(reads, request));
    const isAmongWrites =
      !isWrite && (request.sent.operation !== undefined || !isReadRoute(request, isList ? reads : []));
    const key = isWrite && idempotencyKey && request.headers.get(idempotencyKey);
    const answer = () => this.answer(request, isWrite, setting);
    return { isWrite, isAmongWrites, reply: key ? () => this.keyed.replyTo(request, key, answer) : answer };
  }

  takeWrites(): OwnWrite[] {
    this.run.onLook?.();
    const { answered, state } = this;
    if (answered.length === 0 && !this.hasStreamed) return [];
    this.answered = [];
    const writes = [true, false].flatMap((isBesideCall): OwnWrite[] => {
      const edits = answered.flatMap((each) => (each.isBesideCall === isBesideCall && each.edit) || []);
      if (edits.length === 0) return [];
      const sent = [...this.sent];
      for (const edit of edits) edit(sent);
      return [{ path: ['sent'], value: (this.sent = sent), isBesideCall }];
    });
    if (Object.hasOwn(state, 'sent')) throw new Error('Its "answer" set state.sent, which is the list of its writes.');
    const keys = [...new Set([...this.keys, ...(this.keys = Object.keys(state))])];
    const isBesideCall = answered.length > 0 && answered.every((each) => each.isBesideCall);
    return [...writes, ...keys.map((key) => ({ path: [key], value: state[key], isBesideCall }))];
  }

  /** Work that the run has left may still send requests. */
  interrupt(): void {
    this.closing.abort();
    this.closing = new AbortController();
  }

  close(): void {
    this.closing.abort();
  }

  private async answer(request: ServiceRequest, isWrite: boolean, setting: Setting): Promise<Reply> {
    const isBesideCall = this.run.isBesideCall();
    const { answer, reads } = this.service;
    const { newId } = (this.ids ??= new IdSource(setting.blueprint.seed));
    const context = { state: this.state, newId, now: new Date(setting.blueprint.now) };
    const given = answer && (await askAnswer(answer, request, context));
    const response = given?.response ?? (isWrite ? Response.json({}) : await this.read(request, setting));
    const reply = await readReply(response, !given?.isRefused && isAccepted(request.sent.method, response.status));
    this.hasStreamed ||= reply.rest !== undefined;
    const isHandshake = typeof reads !== 'function' && shakesHands(request, reply.bytes);
    if (isHandshake) this.mcpPaths.add(endpointOf(request));
    if (isWrite && reply.isAccepted && !isHandshake) this.list(request, reply, setting, isBesideCall);
    else this.answered.push({ isBesideCall });
    return reply;
  }

  private list(request: ServiceRequest, reply: Reply, setting: Setting, isBesideCall: boolean): void {
    this.answered.push({ isBesideCall, edit: (sent) => sent.push(request.sent) });
    const unlist = () =>
      this.answered.push({ isBesideCall, edit: (sent) => sent.splice(sent.indexOf(request.sent), 1) });
    movedWrites(setting).noteReply(request, reply, unlist);
  }

  private read(request: ServiceRequest, setting: Setting): Promise<Response> {
    if (this.service.forwardReads) return forwardRead(request, setting, this.signal);
    const { sent } = request;
    throw new UsageError(
      `The app sent ${describeRequest({ ...sent, path: endpointOf(request) })}, a read that nothing answers. ` +
        'Answer it in the "answer" of serviceStore(), or set forwardReads: true to ask the real host.',
    );
  }
}

/** With these redirects, the service has done nothing, and the client is to send the same request elsewhere. */
const isAccepted = (method: string, status: number) =>
  status < 400 && status !== 307 && status !== 308 && !(status === 301 && method !== 'POST' && method !== 'GET');

const endpointOf = ({ url }: ServiceRequest) => url.host + url.pathname;
