// How a text shows a credential: by a well-known form, or by the name before it.
import { isCredential, isNoValue, NAME } from './credentials';

// Each pattern has what leads up to a value, and then the value. In JSON text, an escape may stand right before either.
const START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))`;
/** No word begins like these. */
const PREFIXES = String.raw`[sr]k_(?:live|test)_|whsec_|github_pat_|glpat-|xox[abeprs]-|GOCSPX-|shp(?:at|ca|pa|ss)_|lin_api_|dop_v1_|sb_secret_|sq0(?:atp|csp)-`;
/** A name in code may begin like these, so the rest must have a digit or a capital. */
const SHORT_PREFIXES = String.raw`sk-|gh[pousr]_|xapp-|hf_|gsk_|AIza|ya29\.|npm_|pypi-Ag|ntn_|figd_|hvs\.|xai-|pplx-|r8_|tvly-|sbp_|lsv2_|pcsk_|ATATT`;
const FORMS = [
  String.raw`${START}(?<value>(?:${PREFIXES})[\w-]{8,}|(?:${SHORT_PREFIXES})(?=[\w-]{0,40}[\dA-Z])[\w-]{16,})`,
  String.raw`${START}(?<value>(?:AKIA|ASIA)[A-Z\d]{16}\b|eyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]+|SG\.[\w-]{16,40}\.[\w-]{16,})`,
  String.raw`(?<value>-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w\s+/=:,]|\\+[nr/]|-(?!-)){16,20000}(?:-----END [A-Z ]*PRIVATE KEY-----)?)`,
  String.raw`(?<lead>\bBearer )(?<value>(?=[\w.~+/=-]{0,40}[\dA-Z_-])[\w.~+/=-]{12,})`,
  String.raw`(?<lead>\bBasic )(?<value>(?=[A-Za-z]{0,40}[\d+/=]|\w[a-z]*[A-Z])[A-Za-z\d+/]{12,}={0,2})`,
  // A port is no password, and a long user with none is a token.
  String.raw`(?<lead>:\/\/[^\s:/@"']{0,100}:)(?<value>[^\s/"]{1,200}(?=@)|(?!\d+\/)[^\s@"]{1,200}(?=@))`,
  String.raw`(?<lead>:\/\/)(?<value>(?=[A-Za-z_-]{0,40}\d)[\w-]{16,200})(?=@)`,
  String.raw`(?<lead> (?:-u|--user) [^\s:]{1,100}:)(?<value>[^\s"']+)`,
  // Telegram's, Slack's and Discord's stand in a path.
  String.raw`(?<lead>\/bot)(?<value>\d+(?::|%3A)[\w-]{8,})`,
  String.raw`\b(?<value>\d{8,12}:AA[\w-]{30,})`,
  String.raw`(?<lead>\/services\/T\w+\/B\w+\/|\/api\/webhooks\/\d+\/)(?<value>[\w-]{16,})`,
  String.raw`(?<lead>[?&](?:key|sig|signature|X-Amz-Signature|X-Goog-Signature)=)(?<value>(?=[A-Za-z_-]{0,40}\d)[\w%+/=-]{16,})`,
].map((source) => new RegExp(source, 'g'));

const quoted = (name: string) =>
  String.raw`(?<lead>(?<name>${name})\\*["']?(?:\s*[:=]\s*\[?| {2})(?<quote>\\*["']))(?<value>.{1,4000}?)(?=(?<!\\)\k<quote>)`;
/** With spaces around its sign it may be code, as in `password = form.password`, so the value must then have a digit. */
const bare = (name: string) =>
  String.raw`(?<lead>(?<name>${name})(?:=(?![A-Za-z_.]{1,80}[,)])|\\*"?\s*[:=]\s*(?=[^\s"'\\&,;{}[\]]{0,40}\d)))(?<value>[^\s"'\\&,;{}[\]()<>]{6,4000})(?![^\s"'\\&,;{}\])<>])`;
/** A line of .env has its value up to its end. In YAML or INI a word may be one too, unless it reads as code. */
const LINES = [
  new RegExp(
    String.raw`(?<lead>(?:^|\\n)(?:[+-] ?|export )?(?<name>[A-Z][A-Z\d_]{0,100})=)(?<value>[^\s"'\\]{4,4000})`,
    'gm',
  ),
  /(?<lead>(?:^|\\n)[ \t]{0,40}(?<name>\w{0,40}password) ?[:=] )(?<value>(?!\w*(?:pass|pwd|secret|str|hash|field))[a-z]{8,100})(?=\\n|$)/gim,
];
const NAMED = [
  ...LINES,
  ...[
    quoted(NAME),
    String.raw`(?<lead>(?<name>authorization|cookie): *)(?<value>[^\r\n"'\\]{8,})`,
    bare(NAME),
    String.raw`(?<lead>--(?<name>${NAME}) )(?<value>[^\s"'\\]{4,})`,
    String.raw`(?<lead><(?<name>[\w:-]{0,40}${NAME})>)(?<value>[^<]{1,4000})(?=<\/)`,
  ].map((source) => new RegExp(source, 'gi')),
  ...[quoted, bare].map((form) => new RegExp(form(String.raw`\b[A-Z][A-Z\d_]{0,100}`), 'g')),
];

/** Most texts have none of these, and one quick search spares them the patterns above. It looks back only after a match, which is three times as fast. */
export const HINT_OF_FORM = new RegExp(
  String.raw`${PREFIXES}|(?:${SHORT_PREFIXES})(?<=${START}(?:${SHORT_PREFIXES}))|A[KS]IA|eyJ|SG\.|-----BEGIN|Bearer |Basic |:\/\/[^\s@]{1,300}@| -u | --user |\/bot\d|:AA|\/services\/T|\/webhooks\/|[sS]ig(?:nature)?=|[?&]key=`,
);
export const HINT_OF_NAME =
  /pass|pwd|secret|token(?!s)|(?:api|access|account|private|[A-Z]_)[_-]?key|authorization|credential|cookie/i;

/** `by` is how the text shows it to be a credential. A value in quotes is given as it stands there, with its escapes. */
type Replace = (credential: string, by: 'form' | 'name') => string;

/** Replaces what a text shows to be a credential, by its form, and with `byName`, by the name before it. */
export function replaceCredentials(text: string, byName: boolean, replace: Replace): string {
  const apply = (soFar: string, pattern: RegExp) =>
    soFar.replace(pattern, (whole, ...rest: unknown[]) => {
      const { lead = '', name, value = '' } = rest.at(-1) as Partial<Record<string, string>>;
      if (name === undefined) return isNoValue(value) ? whole : lead + replace(value, 'form');
      const at = rest.at(-3) as number;
      // The pattern has only the end of the name, and what stands before "token" matters.
      const [before = ''] = /[\w-]*$/.exec(soFar.slice(Math.max(0, at - 13), at)) ?? [];
      return isCredential('field', before + name, value) ? lead + replace(value, 'name') : whole;
    });
  const patterns = [...(HINT_OF_FORM.test(text) ? FORMS : []), ...(byName && HINT_OF_NAME.test(text) ? NAMED : [])];
  return patterns.reduce(apply, text);
}
