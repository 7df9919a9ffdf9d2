import { isAbsolute } from 'node:path';

// What counts as a credential. A name says more in some places than in others, so each place has its own test.

/** How the name of a credential ends. */
const NAME = String.raw`(?:(?:api|access|private|secret)[_-]?keys?|secret|passw(?:or)?d|pwd|passphrase|authorization|credentials?|cookie|(?<!(?:page|next|continuation)[_-]?)token)`;
const IS_NAME = new RegExp(`${NAME}$`, 'i');
/** Other things are called tokens too, and those are short. */
const MAY_BE_WORD = /(?<!(access|auth|refresh|bearer|session|api|id)[_-]?)token$/i;
/** Where the name leaves doubt, a shorter value is likelier to be a word or a setting. */
const SHORTEST_IN_DOUBT = 12;

const VARIABLE = /api_?key|_key$|secret|passw|token(?!i[sz])/i;
// A table's key is the name of a field, unless it looks random.
const DATA_KEY = /(^|_)(sort|partition|primary|foreign|range|hash|index|lookup|group|order|cache|routing)_key$/i;
const FIELD_NAME = /^[a-z]{1,16}([_.:-][a-z]{1,16}|[A-Z][a-z]{1,16})*$/;

export const isCredentialName = (name: string) => IS_NAME.test(name);

/** Whether a variable of the environment holds a credential by a name that only variables have, such as `STRIPE_KEY`. */
export function isNamedAsVariable(name: string, value: string): boolean {
  return VARIABLE.test(name) && value.length >= SHORTEST_IN_DOUBT && !(DATA_KEY.test(name) && FIELD_NAME.test(value));
}

const PLACES = {
  /** `PWD` and `GOOGLE_APPLICATION_CREDENTIALS` hold paths. */
  variable: (name, value) =>
    isNamedAsVariable(name, value) || (IS_NAME.test(name) && value.length >= SHORTEST_IN_DOUBT && !isAbsolute(value)),
  /** Of any data, which may be a copy of an environment. */
  field: (name, value) =>
    (IS_NAME.test(name) && value !== '' && (value.length >= SHORTEST_IN_DOUBT || !MAY_BE_WORD.test(name))) ||
    (/\b[A-Z][A-Z\d_]*$/.test(name) && isNamedAsVariable(name, value)),
  // Recordings number a request's credentials in the order that it has them. To count more would shift the numbers.
  /** Or a parameter of the query, in a request to a model. */
  header: (name) => /auth|(?<!idempotency-)key|token|secret|passw|sig|cookie|credential/i.test(name),
  'request body': (name) => /^(api_?key|authorization(_token)?)$/i.test(name),
} satisfies Record<string, (name: string, value: string) => boolean>;

export type Place = keyof typeof PLACES;

export function isCredential(place: Place, name: string, value: string): boolean {
  return PLACES[place](name, value);
}

// Each has what leads up to a value, and then the value: in quotes that may be escaped, in a header, or bare.
const quoted = (name: string) =>
  String.raw`(?<lead>(?<name>${name})\\*["']?\s*[:=]\s*(?<quote>\\*["']))(?<value>.{1,4000}?)(?=(?<!\\)\k<quote>)`;
const bare = (name: string) => String.raw`(?<lead>(?<name>${name})\\*"?\s*[:=]\s*)(?<value>[^\s"'\\&,;{}[\]]{8,})`;
const NAMED = [
  ...[
    quoted(NAME),
    String.raw`(?<lead>(?<name>authorization|cookie): *)(?<value>[^\r\n"'\\]{8,})`,
    bare(NAME),
    String.raw`(?<lead>--(?<name>${NAME}) )(?<value>[^\s"'\\]{4,})`,
  ].map((source) => new RegExp(source, 'gi')),
  ...[quoted, bare].map((form) => new RegExp(form(String.raw`\b[A-Z][A-Z\d_]{0,100}`), 'g')),
];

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

/** Replaces what a text shows to be a credential, by its form or by the name before it. */
export function replaceCredentials(text: string, replace: (credential: string) => string): string {
  const replaceNamed = (soFar: string, pattern: RegExp) =>
    soFar.replace(pattern, (whole, ...rest: unknown[]) => {
      const { lead = '', name = '', value = '' } = rest.at(-1) as Partial<Record<string, string>>;
      const at = rest.at(-3) as number;
      // The pattern has only the end of the name, and what stands before "token" matters.
      const [before = ''] = /[\w-]*$/.exec(soFar.slice(Math.max(0, at - 8), at)) ?? [];
      return isCredential('field', before + name, value) ? lead + replace(value) : whole;
    });
  return NAMED.reduce(replaceNamed, text.replace(KNOWN, replace));
}
