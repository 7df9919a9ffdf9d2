import { equalJson } from '../../json/equal-json';
import type { JsonObject } from '../../json/json';
import { replaceCredentials } from '../../text/credentials';
import { oneLine } from '../../text/one-line';
import type { Secrets } from '../../text/secrets';
import type { Forward, ForwardedRead, ReadAnswer, StoredRead } from '../../world/reads';
import type { Source } from '../source';

/** One run's reads of real services, which are recorded and replayed beside its model's answers. */
export class ReadTape {
  private readonly made: { request: ForwardedRead; response: ReadAnswer }[] = [];
  private readonly used = new Set<StoredRead>();

  constructor(
    private readonly source: Source,
    private readonly secrets: Secrets,
    private readonly mask: (request: JsonObject) => JsonObject,
  ) {}

  get stored(): StoredRead[] {
    const { secrets } = this;
    return this.made.map(({ request, response }) => ({
      request: this.comparable({ ...request }),
      response: secrets.redactData(response),
    }));
  }

  readonly forward: Forward = async (request, send) => {
    const { recordedReads } = this.source;
    const response = recordedReads ? this.replay(request, recordedReads) : await send();
    // Such as the token that a sign-in is answered with.
    replaceCredentials(
      [response.text, response.link?.replaceAll('>', ' '), response.location].join('\n'),
      (credential) => (this.secrets.add(credential), credential),
    );
    this.made.push({ request, response });
    return response;
  };

  /** Equal reads get their answers in order, and any further one the last. */
  private replay(read: ForwardedRead, recorded: readonly StoredRead[]): ReadAnswer {
    const sent = this.comparable({ ...read });
    const equal = recorded.filter(({ request }) => equalJson(this.comparable(request), sent));
    const found = equal.find((each) => !this.used.has(each)) ?? equal.at(-1);
    if (found) return (this.used.add(found), found.response);
    const reason = `The read ${read.method} ${oneLine(read.url, 200)} is not in the recording, and was not sent.`;
    this.source.noteUnserved?.(reason);
    throw new Error(reason);
  }

  private comparable(request: JsonObject): JsonObject {
    return this.secrets.redactData(this.mask(request));
  }
}
