import { isList, isRecord } from '../json/json';
import { REDACTED, Secrets } from '../text/secrets';

const NAME = String.raw`(?:(?:api|access|private|secret)[_-]?keys?|secret|passw(?:or)?d|pwd|passphrase|authorization|credentials?|cookie|(?<!(?:page|next|continuation)[_-]?)token)`;
const IS_NAME = new RegExp(`${NAME}$`, 'i');
/** Other things are called tokens too, and those are short. */
const MAY_BE_WORD = /(?<!(access|auth|refresh|bearer|session|api|id)[_-]?)token$/i;
const SHORTEST_TOKEN = 12;

/** Each has what leads up to a value, and then the value: in quotes that may be escaped, in a header, or bare. */
const NAMED = [
  String.raw`(?<lead>(?<name>${NAME})\\*["']?\s*[:=]\s*(?<quote>\\*["']))(?<value>.{1,4000}?)(?=(?<!\\)\k<quote>)`,
  String.raw`(?<lead>(?<name>authorization|cookie): *)(?<value>[^\r\n"'\\]{8,})`,
  String.raw`(?<lead>(?<name>${NAME})\\*"?\s*[:=]\s*)(?<value>[^\s"'\\&,;{}[\]]{8,})`,
  String.raw`(?<lead>--(?<name>${NAME}) )(?<value>[^\s"'\\]{4,})`,
].map((source) => new RegExp(source, 'gi'));

/** The forms that the larger providers' keys have. */
const KNOWN = new RegExp(
  [
    String.raw`\b(?:sk-|[sr]k_(?:live|test)_)(?=[\w-]*\d)[\w-]{16,}`,
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|gsk_|AIza)[\w-]{16,}`,
    String.raw`\b(?:AKIA|ASIA)[A-Z\d]{16}\b`,
    String.raw`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`,
    String.raw`(?<=\bBearer )[\w.~+/=-]{12,}`,
    String.raw`(?<=:\/\/[^\s:/@]{0,100}:)[^\s/@]+(?=@)`,
    String.raw`(?<= (?:-u|--user) [^\s:]{1,100}:)[^\s"']+`,
    String.raw`-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----`,
  ].join('|'),
  'g',
);

const isSecret = (name: string, value: string) =>
  IS_NAME.test(name) && value !== '' && (value.length >= SHORTEST_TOKEN || !MAY_BE_WORD.test(name));

/**
 * A trace comes from another machine, so its credentials are not in this environment. They are told by their form or
 * their field's name, and then taken out wherever else they stand.
 */
export function withoutCredentials<Data>(data: Data): Data {
  const secrets = new Secrets();
  const hide = (secret: string) => (secret === REDACTED || secrets.add(secret), REDACTED);
  const hideNamed = (text: string, pattern: RegExp) =>
    text.replace(pattern, (whole, ...rest: unknown[]) => {
      const { lead = '', name = '', value = '' } = rest.at(-1) as Partial<Record<string, string>>;
      const at = rest.at(-3) as number;
      return isSecret(text.slice(Math.max(0, at - 8), at) + name, value) ? lead + hide(value) : whole;
    });

  function visit(value: unknown, name: string): unknown {
    if (isList(value)) return value.map((item) => visit(item, name));
    if (isRecord(value)) {
      // A header as a pair, and a change, have the name beside the value.
      const label = [value.name, value.key, isList(value.path) && value.path.at(-1), name].find(
        (each) => typeof each === 'string',
      );
      const fields = Object.entries(value).map(([key, part]) => [
        key,
        visit(part, /^(value|before|after)$/.test(key) ? `${label}` : key === 'key' && IS_NAME.test(name) ? name : key),
      ]);
      return Object.fromEntries(fields);
    }
    if ((typeof value === 'string' || typeof value === 'number') && isSecret(name, `${value}`)) return hide(`${value}`);
    return typeof value === 'string' ? NAMED.reduce(hideNamed, value.replace(KNOWN, hide)) : value;
  }
  return secrets.redactData(visit(data, '')) as Data;
}
