// The two ways in which one write reaches a service twice.
import { equalJson } from '../../../util/json/equal-json';
import type { Json } from '../../../util/json/json';
import { getOrInsert } from '../../../util/memoize';
import type { ServiceRequest } from './read-request';
import { copyOfReply, type Reply } from './reply';

/** Headers that say whose request it is, such as `Stripe-Account`. The others may differ between two tries. */
const OWNER = /account|tenant|organization|api-?key|^(authorization|stripe-context)$/;
/** A client that signs its requests, as for AWS or OAuth 1, signs each try anew. */
const SIGNED = /signature=/i;

/** Writes that were sent with an idempotency key, and their answers. */
export class KeyedWrites {
  private readonly byKey = new Map<string, { identity: Json; reply: Promise<Reply> }[]>();

  /** The same request under the same key gets the first answer, which may still be on its way. */
  async replyTo(request: ServiceRequest, key: string, answer: () => Promise<Reply>): Promise<Reply> {
    const { url, sent, overrides, headers } = request;
    const owner = [...headers].filter(([name, value]) => OWNER.test(name) && !SIGNED.test(value));
    const identity = [url.host, sent, overrides, owner];
    const earlier = getOrInsert(this.byKey, key, () => []);
    let first = earlier.find((each) => equalJson(each.identity, identity));
    if (!first) earlier.push((first = { identity, reply: answer() }));
    return copyOfReply(await first.reply);
  }
}

/**
 * A run's writes that were listed, though answered with 301 or 302. A service may answer so after it has made the write, and clients
 * differ in what they do next. So a write stays listed unless the client does send it again, to the new place.
 */
export class MovedWrites {
  private readonly waiting: { href: string; sent: ServiceRequest['sent']; unlist: () => void }[] = [];

  noteReply({ url, sent }: ServiceRequest, { status, headers }: Reply, unlist: () => void): void {
    const location = new Map(headers).get('location');
    if ((status !== 301 && status !== 302) || !location || !URL.canParse(location, url.href)) return;
    const { href } = new URL(location.replace(/#.*/, ''), url);
    if (href !== url.href) this.waiting.push({ href, sent, unlist });
  }

  noteRequest({ url, sent }: ServiceRequest): void {
    const isSame = (moved: ServiceRequest['sent']) => moved.method === sent.method && equalJson(moved.body, sent.body);
    const at = this.waiting.findIndex((each) => each.href === url.href && (sent.method === 'GET' || isSame(each.sent)));
    const [moved] = at === -1 ? [] : this.waiting.splice(at, 1);
    if (moved && isSame(moved.sent)) moved.unlist();
  }
}
