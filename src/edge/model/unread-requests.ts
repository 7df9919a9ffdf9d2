import type { Effect } from '../../core/world/effect';
import { isOwnServer } from '../servers';
import type { Source } from './source';

/** APIs of models that no protocol reads. The list only adds refusals, where a host is allowed. */
const UNREAD =
  /\/v[\da-z]+\/(completions|rerank|responses\/compact|audio\/(speech|transcriptions|translations)|images\/(generations|edits))$|\/models\/[^/]+:predict\w*$|\/ai\/[a-z]+-model$|\/model\/.+\/invoke[\w-]*$/;
/** The APIs that a protocol would have read, had they come by way of `fetch`. */
const READ =
  /\/chat\/completions$|\/v1\/(responses|embeddings)$|:\w*(generateContent|embedContents?|rawPredict)$|\/v1beta\d?\/(.+\/)?interactions$|\/converse(-stream)?$/i;

/** Throws for a request to a model that no protocol has read, in a run that is to ask no provider. */
export function refuseUnread(effect: Effect, source: Source): void {
  if (!source.offline || effect.kind !== 'network' || effect.method?.toUpperCase() !== 'POST') return;
  const { head } = effect;
  const url = URL.canParse(effect.url) ? new URL(effect.url) : undefined;
  if (!url || isOwnServer(url)) return;
  const isRead = head !== undefined && (READ.test(url.pathname) || /^anthropic-version:/im.test(head));
  if (!isRead && !UNREAD.test(url.pathname)) return;
  const reason =
    `A model request to ${url.host + url.pathname} cannot be replayed, and was not sent. ` +
    'If its client bypasses the global fetch, give it `fetch: run.fetch`. Otherwise answer it with a mock such as msw.';
  source.noteUnserved?.(reason);
  throw new Error(reason);
}
