import { equalJson } from '../../../util/json/equal-json';
import type { JsonObject } from '../../../util/json/json';
import { oneLine } from '../../../util/text/one-line';
import { REDACTED, type Secrets } from '../../../util/text/secrets';
import type { Forward, ForwardedRead, ReadAnswer, StoredRead } from '../../../core/world/reads';
import type { Source } from '../source';

/** A run's reads of real services, which are recorded and replayed beside its model's answers. */
export class ForwardedReads {
  private readonly made: { request: ForwardedRead; response: ReadAnswer }[] = [];
  private readonly used = new Set<StoredRead>();

  constructor(
    private readonly source: Source,
    private readonly secrets: Secrets,
    private readonly mask: (request: JsonObject) => JsonObject,
  ) {}

  get stored(): StoredRead[] {
    return this.made.map(({ request, response }) => ({
      request: this.comparable({ ...request }),
      response: this.secrets.redact(response),
    }));
  }

  readonly forward: Forward = async (request, send) => {
    const { recordedReads } = this.source;
    const response = recordedReads ? this.replay(request, recordedReads) : await send();
    // Such as the token that a sign-in is answered with.
    this.secrets.learn([response.text, response.link, response.location]);
    this.made.push({ request, response });
    return response;
  };

  /** Equal reads get their answers in order, and any further one the last. */
  private replay(read: ForwardedRead, recorded: readonly StoredRead[]): ReadAnswer {
    const sent = this.comparable({ ...read });
    // A recording that names no operation is matched by the rest.
    const named = sent.operation !== undefined && { operation: sent.operation };
    const equal = recorded.filter(({ request }) =>
      equalJson({ ...named, ...this.comparable(request) }, hiddenAs(request, sent)),
    );
    const found = equal.find((each) => !this.used.has(each)) ?? equal.at(-1);
    if (found) {
      this.used.add(found);
      return found.response;
    }
    const reason = `The read ${read.method} ${oneLine(read.url, 200)} is not in the recording, and was not sent.`;
    this.source.noteUnserved?.(reason);
    throw new Error(reason);
  }

  private comparable(request: JsonObject): JsonObject {
    return this.secrets.redact(this.mask(request));
  }
}

/** A parameter that the recording hides may have any value today, such as a dummy key. */
function hiddenAs({ url }: JsonObject, sent: JsonObject): JsonObject {
  if (typeof url !== 'string' || typeof sent.url !== 'string') return sent;
  const recorded = new Map([...url.matchAll(/[?&]([^=&]*)=([^&]*)/g)].map(([, name, value]) => [name, value]));
  const hide = (whole: string, sign: string, name: string) =>
    [REDACTED, encodeURIComponent(REDACTED)].includes(recorded.get(name) ?? '')
      ? `${sign}${name}=${recorded.get(name)}`
      : whole;
  return { ...sent, url: sent.url.replace(/([?&])([^=&]*)=[^&]*/g, hide) };
}
