// The user's turns are the texts that the page has sent and the model was then given, so no app's format need be known.
import type { IncomingMessage } from 'node:http';
import { offersTools } from '../../edge/model/failures';
import type { ModelRequest } from '../../edge/model/model-request';
import type { Json } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { parseJson } from '../../util/json/parse-json';

const MAX_REQUESTS = 50;
const NOT_WORDS = /^(role|type|kind|model|provider|trigger|id|.*(_id|Id))$/;

export interface Turn<Moment> {
  words: string;
  /** As the page's request arrived. */
  before: Moment;
  /** Of what leads to a model's request, the user's turn is likeliest that which the page sent, and which may use tools. */
  likelihood: number;
}

/** The texts in a page's request: in its JSON, its form or its query, or else its whole body. */
export async function textsIn({ url = '', headers }: IncomingMessage, body: Buffer): Promise<string[]> {
  const type = headers['content-type'] ?? '';
  const form =
    /form/.test(type) &&
    (await new Response(new Uint8Array(body), { headers: { 'content-type': type } }).formData().catch(() => []));
  const fields = [...new URLSearchParams(url.split('?')[1]), ...(form || [['', body.toString()] as const])];
  const within = (name: unknown, value: unknown): string[] => {
    if (typeof value !== 'string' || NOT_WORDS.test(String(name))) return [];
    const inner = /^\s*[[{]/.test(value) ? (parseJson(value) as Json | undefined) : undefined;
    return inner === undefined ? [value.trim()] : leavesOf(inner).flatMap(([path, leaf]) => within(path.at(-1), leaf));
  };
  return fields.flatMap(([name, value]) => within(name, value)).filter(Boolean);
}

export class TurnFinder<Moment> {
  private readonly requests: { texts: string[]; before: Moment; turn?: Turn<Moment> }[] = [];
  private readonly found: Turn<Moment>[] = [];

  get turns(): Turn<Moment>[] {
    const best = Math.max(...this.found.map(({ likelihood }) => likelihood));
    return this.found.filter(({ likelihood }) => likelihood === best);
  }

  hearPage(texts: string[], before: Moment): void {
    if (texts.length > 0 && this.requests.push({ texts, before }) > MAX_REQUESTS) this.requests.shift();
  }

  /** `now` is for words that came by a way that is not read, such as a WebSocket. */
  hearModel(request: ModelRequest, now: Moment): void {
    const last = request.protocol.messagesIn(request.body).findLast(({ role }) => role !== 'system');
    if (request.protocol.isAside || last?.role !== 'user') return;
    const hasTools = offersTools(request);
    // A page may send the whole chat, or a setting that happens to stand in the text, so the longest match is taken.
    const [match] = this.requests
      .flatMap((sent) => sent.texts.filter((text) => last.text.includes(text)).map((words) => ({ sent, words })))
      .reverse()
      .sort((one, other) => other.words.length - one.words.length);
    const likelihood = 2 * Number(match !== undefined) + Number(hasTools);
    const words = match?.words ?? last.text;
    // A title or a retry is asked for with the same words.
    const same =
      match?.sent.turn ??
      this.found.findLast((turn) => turn.words === words && (!match || !hasTools || turn.likelihood < likelihood));
    const turn = same ?? { words, before: match?.sent.before ?? now, likelihood };
    turn.likelihood = Math.max(turn.likelihood, likelihood);
    if (match) match.sent.turn = turn;
    if (!same) this.found.push(turn);
  }
}
