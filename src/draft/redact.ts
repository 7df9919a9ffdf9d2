import { isList, isRecord } from '../json/json';
import { isCredential, isCredentialName, replaceCredentials } from '../text/credentials';
import { REDACTED, Secrets } from '../text/secrets';

/**
 * A trace comes from another machine, so its credentials are not in this environment. They are told by their form or
 * their field's name, and then taken out wherever else they stand.
 */
export function withoutCredentials<Data>(data: Data): Data {
  const secrets = new Secrets();
  const hide = (secret: string) => (secret === REDACTED || secrets.add(secret), REDACTED);

  function visit(value: unknown, name: string): unknown {
    if (isList(value)) return value.map((item) => visit(item, name));
    if (isRecord(value)) {
      // A header as a pair, and a change, have the name beside the value.
      const label = [value.name, value.key, isList(value.path) && value.path.at(-1), name].find(
        (each) => typeof each === 'string',
      );
      const fields = Object.entries(value).map(([key, part]) => [
        key,
        visit(
          part,
          /^(value|before|after)$/.test(key) ? `${label}` : key === 'key' && isCredentialName(name) ? name : key,
        ),
      ]);
      return Object.fromEntries(fields);
    }
    if ((typeof value === 'string' || typeof value === 'number') && isCredential('field', name, `${value}`))
      return hide(`${value}`);
    return typeof value === 'string' ? replaceCredentials(value, hide) : value;
  }
  return secrets.redactData(visit(data, '')) as Data;
}
