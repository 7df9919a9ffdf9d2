import { Secrets } from '../text/secrets';

const NAME = String.raw`(?:api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|private[_-]?key|passw(?:or)?d|passphrase|authorization|cookie|(?<!(?:page|next|continuation)[_-]?)token)`;
const IS_NAME = new RegExp(`${NAME}$`, 'i');
/** In JSON that has become text, however often, and in headers, addresses and settings. */
const NAMED = new RegExp(
  String.raw`(${NAME}(?:\\*["'])\s*[:=]\s*\\*["'])([^"'\\]+)|(${NAME}\s*(?:=|:\s*(?:Bearer |Basic )?))([^\s"'\\&,;]{8,})`,
  'gi',
);
/** The forms that the larger providers' keys have. */
const KNOWN = new RegExp(
  [
    String.raw`\b(?:sk|pk|rk)[-_](?=[\w-]*\d)[\w-]{16,}`,
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|gsk_|AIza)[\w-]{16,}`,
    String.raw`\b(?:AKIA|ASIA)[A-Z\d]{16}\b`,
    String.raw`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`,
    String.raw`(?<=\bBearer )[\w.~+/=-]{12,}`,
    String.raw`(?<=:\/\/[^\s:/@]{1,100}:)[^\s/@]+(?=@)`,
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----`,
  ].join('|'),
  'g',
);
const REDACTED = '[redacted]';

/**
 * A trace comes from another machine, so its credentials are not in this environment. They are told by their form or
 * their field's name, and then taken out wherever else they stand.
 */
export function withoutCredentials<Data>(data: Data): Data {
  const secrets = new Secrets();
  const hide = (secret: string) => (secrets.add(secret), REDACTED);
  const hidden = JSON.parse(JSON.stringify(data), (key, value: unknown) => {
    if (typeof value !== 'string') return value;
    if (IS_NAME.test(key) && value !== '') return hide(value);
    return value
      .replace(KNOWN, hide)
      .replace(
        NAMED,
        (_, quoted?: string, one?: string, bare?: string, other?: string) =>
          `${quoted ?? bare}${hide(one ?? other ?? '')}`,
      );
  }) as Data;
  return secrets.redactData(hidden);
}
