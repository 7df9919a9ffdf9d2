import { UsageError } from '../text/usage-error';
import { leavesMachine, type NetworkGuard } from '../world/network-guard';
import type { Source } from './source';
import { isOwnServer } from './unseen-requests';

/** Looks at the other requests of a run that is replayed or scripted, and so is thought to need no network. */
export function offlineGuard(source: Source, strict: boolean, warn: (message: string) => void): NetworkGuard {
  return (url, asksModel) => {
    if (asksModel && source.offline && !isOwnServer(url)) {
      const reason =
        `A model request to ${url.host}${url.pathname} cannot be replayed, and was not sent. ` +
        'If its client bypasses the global fetch, give it `fetch: run.fetch`. Otherwise answer it with a mock such as msw.';
      source.noteUnserved?.(reason);
      throw new UsageError(reason);
    }
    if (!leavesMachine(url)) return;
    const message =
      `A run that is scripted or replayed ${strict ? 'tried to reach' : 'reached'} ${url.host}, so it is not offline. ` +
      'Make that a tool of the world, answer it with a mock such as msw, or turn off what sends it, such as tracing.';
    warn(message);
    if (strict) throw new UsageError(message);
  };
}
