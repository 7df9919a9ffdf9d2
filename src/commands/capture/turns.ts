// The user's turns are the texts that the page has sent and the model was then given, so no app's format need be known.
import type { IncomingMessage } from 'node:http';
import { offersTools } from '../../edge/model/failures';
import type { ModelRequest } from '../../edge/model/model-request';
import { leavesOf } from '../../util/json/leaves';
import { parseStructured } from '../../util/json/parse-json';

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
    const inner = parseStructured(value);
    const parts = inner === undefined ? [] : leavesOf(inner).flatMap(([path, leaf]) => within(path.at(-1), leaf));
    return [value.trim(), ...parts];
  };
  return fields.flatMap(([name, value]) => within(name, value)).filter(Boolean);
}

interface PageRequest {
  path: string;
  texts: string[];
  /** The app has not finished answering it. */
  isOpen(): boolean;
}

type Found<Moment> = Turn<Moment> & { sent: PageRequest[] };

export class TurnFinder<Moment> {
  private readonly requests: (PageRequest & { before: Moment })[] = [];
  private readonly found: Found<Moment>[] = [];

  get turns(): Turn<Moment>[] {
    const best = Math.max(...this.found.map(({ likelihood }) => likelihood));
    return this.found.filter(({ likelihood }) => likelihood === best);
  }

  hearPage(request: PageRequest, before: Moment): void {
    if (request.texts.length > 0 && this.requests.push({ ...request, before }) > MAX_REQUESTS) this.requests.shift();
  }

  /** `now` is for words that came by a way that is not read, such as a WebSocket. `answers` are what the model has said so far. */
  hearModel(request: ModelRequest, now: Moment, answers: readonly string[]): void {
    const last = request.protocol.messagesIn(request.body).findLast(({ role }) => role !== 'system');
    if (request.protocol.isAside || last?.role !== 'user') return;
    const { text } = last;
    // A prompt may quote what the page sent long ago, such as a note on an order.
    const fitting = this.requests.filter(({ texts }) => texts.some((each) => text.includes(each)));
    const sent =
      fitting.findLast(({ texts }) => texts.includes(text.trim())) ??
      fitting.findLast((each) => each.isOpen()) ??
      fitting.at(-1);
    const words = sent ? this.wordsIn(sent, text, answers) : text;
    const likelihood = 2 * Number(sent !== undefined) + Number(offersTools(request));
    // A title is asked for with the same words, at another path.
    const isSame = (turn: Found<Moment>) =>
      turn === this.found.at(-1) && turn.words === words && !turn.sent.some(({ path }) => path === sent?.path);
    const known = this.found.findLast((turn) => (sent && turn.sent.includes(sent)) || isSame(turn));
    const turn = known ?? { words, before: sent?.before ?? now, likelihood, sent: [] };
    turn.likelihood = Math.max(turn.likelihood, likelihood);
    if (sent) turn.sent.push(sent);
    if (!known) this.found.push(turn);
  }

  /** A page may send the whole chat, or a setting that happens to stand in the prompt, so the longest text that is new is taken. */
  private wordsIn({ texts }: PageRequest, prompt: string, answers: readonly string[]): string {
    const quoted = texts.filter((text) => prompt.includes(text) && !answers.includes(text));
    const [longest] = quoted
      .filter((text) => !this.found.some(({ words }) => words === text))
      .sort((one, other) => other.length - one.length);
    return texts.includes(prompt.trim()) ? prompt.trim() : (longest ?? quoted.at(-1) ?? prompt);
  }
}
