import { Secrets } from '../../util/text/secrets';

/** A trace comes from another machine, and no scenario has supplied any of it, so every field's name counts. */
export const withoutCredentials = <Data>(data: Data): Data => new Secrets(() => false).redact(data);
