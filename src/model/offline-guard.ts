import { isOwnServer } from '../network/own-servers';
import { UsageError } from '../text/usage-error';
import { warning, type Warn } from '../text/warning';
import { isHttp, isLoopback, type NetworkGuard, type Sending } from '../world/network-guard';
import { toolContexts } from '../world/tools/run-tool';
import type { Source } from './source';

/** APIs of models that no protocol reads. The list only adds refusals, where a service on loopback is allowed. */
const UNREAD =
  /\/v[\da-z]+\/(completions|rerank|responses\/compact|audio\/(speech|transcriptions|translations)|images\/(generations|edits))$|\/v1beta\d?\/interactions$|\/models\/[^/]+:predict\w*$|\/ai\/[a-z]+-model$|\/model\/.+\/invoke[\w-]*$/;
/** Those that a protocol would have read, had they come by way of `fetch`. */
const READ =
  /\/chat\/completions$|\/v1\/(responses|embeddings)$|:\w*(generateContent|embedContents?|rawPredict)$|\/converse(-stream)?$/i;

const asksModel = ({ pathname }: URL, { method = 'GET', head }: Sending) =>
  method.toUpperCase() === 'POST' &&
  (UNREAD.test(pathname) || (head !== undefined && (READ.test(pathname) || /^anthropic-version:/im.test(head))));

const REMEDY =
  'If its client bypasses the global fetch, give it `fetch: run.fetch`. Otherwise answer it with a mock such as msw.';

interface Options {
  source: Source;
  isScripted(): boolean;
  strict: boolean;
  warn: Warn;
  /** The agent has used a service on loopback. */
  onLoopback(): void;
}

/** Decides on what a run sends that is no request which a protocol has read. In a replay, only what was recorded or declared goes out. */
export function offlineGuard({ source, isScripted, strict, warn, onLoopback }: Options): NetworkGuard {
  return (url, request = {}) => {
    if (!(isHttp(url) || url.protocol === 'tcp:') || isOwnServer(url)) return;
    const place = url.host + url.pathname;
    if (source.offline && asksModel(url, request)) {
      const reason = `A model request to ${place} cannot be replayed, and was not sent. ${REMEDY}`;
      source.noteUnserved?.(reason);
      throw new Error(reason);
    }
    if (request.byRealTool) return;
    const byAgent = toolContexts.get() === undefined;
    function refuse(): never {
      const reason = `A request to ${place} is not in the recording, and was not sent. ${REMEDY}`;
      if (!isScripted()) source.noteRefused?.(reason);
      warn(
        warning(
          'not-offline',
          `A replayed run tried to reach ${url.host}, and was refused. Make that a tool of the world, answer it with a mock such as msw, or turn off what sends it, such as tracing.`,
        ),
      );
      throw new Error(reason);
    }

    if (isLoopback(url)) {
      if (!byAgent || !isHttp(url)) return;
      return source.offline && !source.allowsLoopback && !isScripted() ? refuse() : onLoopback();
    }
    if (source.offline && byAgent) refuse();
    if (!isHttp(url) || !(source.offline || isScripted())) return;
    const message =
      `A run that is scripted or replayed ${strict ? 'tried to reach' : 'reached'} ${url.host}, so it is not offline. ` +
      'Make that a tool of the world, answer it with a mock such as msw, or turn off what sends it, such as tracing.';
    warn(warning('not-offline', message));
    if (strict) throw new UsageError(message);
  };
}
