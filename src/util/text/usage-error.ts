import { tag, tagOf } from '../realms';

/** A mistake in the test itself, as opposed to something that the agent or the provider did. */
export class UsageError extends Error {
  /** `option` is the name of an unknown one, by which a file of cases can give its line. */
  constructor(message: string, option?: string) {
    super(message);
    tag(this, 'usage error', { option });
  }
}

export const isUsageError = (error: unknown): error is UsageError => tagOf(error, 'usage error') !== undefined;
export const unknownOptionOf = (error: unknown) => tagOf<{ option?: string }>(error, 'usage error')?.option;
