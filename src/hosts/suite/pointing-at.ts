import { messageOf } from '../../util/text/message-of';
import { errorAt } from '../../util/text/stack';
import { isUsageError } from '../../util/text/usage-error';

/** `onFailure` is for telling the reporter that the file had a scenario, which is now lost. */
export function pointingAt<T>(origin: Error, work: () => T, onFailure?: () => void): T {
  try {
    return work();
  } catch (error) {
    onFailure?.();
    throw isUsageError(error) ? errorAt(origin, messageOf(error)) : error;
  }
}
