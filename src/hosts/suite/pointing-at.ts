import { messageOf } from '../../util/text/message-of';
import { errorAt } from '../../util/text/stack';
import { isUsageError } from '../../util/text/usage-error';

/** Has a mistake in the test point at the user's line. */
export function pointingAt<T>(origin: Error, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isUsageError(error) ? errorAt(origin, messageOf(error)) : error;
  }
}
