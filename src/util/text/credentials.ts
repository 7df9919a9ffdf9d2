// Which names make a value a credential. A name says more in some places than in others, so each place has its own test.

/** How the name of a credential ends. */
const SURE_NAME = String.raw`(?:api|access|account|private|secret)[_-]?keys?|secret(?:[_-]?(?:string|value))?|(?:db|smtp|mail|redis|pg|admin|user)[_-]?pass|passw(?:or)?d|pwd|passphrase|(?:access|auth|refresh|bearer|session|api|bot|id)[_-]?token`;
/** Other things have these names too, as in `authorization: 'approved'`, so the value must look made by a machine. */
const DOUBTFUL_NAME = String.raw`authorization|credentials?|cookie|(?<!(?:page|next|continuation)[_-]?)token`;
export const NAME = `(?:${SURE_NAME}|${DOUBTFUL_NAME})`;
const IS_SURE = new RegExp(
  `(?:${SURE_NAME}|(?:new|old|confirm)[_-]?pass)$|passw(?:or)?d[_-]?(?:confirm\\w*|hash|\\d)$`,
  'i',
);
const IS_NAME = new RegExp(`${NAME}$`, 'i');
/** Where the name leaves doubt, a shorter value is likelier to be a word or a setting. */
const SHORTEST_IN_DOUBT = 12;

const NAME_IN_REQUEST = /(?<!(idempotency|websocket)[-_]?)key$|(^|[-_])(auth|sig|signature)$/i;
const VARIABLE = /api_?key|_key$|secret|passw|token(?!i[sz])/i;
// A table's key is the name of a field, unless it looks random.
const DATA_KEY = /(^|_)(sort|partition|primary|foreign|range|hash|index|lookup|group|order|cache|routing)_key$/i;
const FIELD_NAME = /^[a-z]{1,16}([_.:-][a-z]{1,16}|[A-Z][a-z]{1,16})*$/;
/** What stands under such a name in a validation error, a schema or a template. */
const NO_VALUE =
  /^(true|false|null|none|undefined|yes|no|required|optional|invalid|missing|string|text|\d{1,3}|[*•x.]*|[$<{%].*[>}]|\$[A-Z_]+)$/i;

/** A value that is made only of such words, as `YOUR_API_KEY` is, stands for a credential in code or in a guide. */
const PLACEHOLDER =
  /^(?:(?:your|the|api|access|auth|key|token|secret|pass(?:word)?|pwd|here|current|new|old|confirm|hashed|user|client|db|example|change_?me|placeholder|self)[\s_.-]?){1,5}$/i;
/** Under these, words such as `wrapped-bitcoin` and `approved_by_owner` name a thing, unless they speak of a credential. */
const MAY_NAME_THING = /^(token|secret|authorization|credentials?)$/i;

export const isNoValue = (value: string) => NO_VALUE.test(value) || PLACEHOLDER.test(value);
const namesThing = (name: string, value: string) =>
  MAY_NAME_THING.test(name) && /^[a-z]+([_.:-][a-z]+)+$/.test(value) && !/secret|tok|key|pass/.test(value);

export const withoutScheme = (value: string) => value.replace(/^(Bearer|Basic|Token|Api-Key|Key|Bot) +/i, '');
/** Under a doubtful name, a phrase is none. */
const looksMade = (name: string, value: string) =>
  value.length >= SHORTEST_IN_DOUBT &&
  (value.includes('=') || !/\s/.test(value)) &&
  !(DATA_KEY.test(name) && FIELD_NAME.test(value));

/** By a name that only variables have, such as `STRIPE_KEY`. */
function isNamedAsVariable(name: string, value: string): boolean {
  return VARIABLE.test(name) && value.length >= SHORTEST_IN_DOUBT && !(DATA_KEY.test(name) && FIELD_NAME.test(value));
}

/** `PWD` and `GOOGLE_APPLICATION_CREDENTIALS` hold paths. */
const isPath = (name: string, value: string) => /pwd$|credentials$/i.test(name) && /^([a-z]:)?[\\/]/i.test(value);

const PLACES = {
  variable: (name, value) =>
    isNamedAsVariable(name, value) ||
    (IS_NAME.test(name) && value.length >= SHORTEST_IN_DOUBT && !isPath(name, value)) ||
    (/(passw(or)?d|_pass)$/i.test(name) && !NO_VALUE.test(value)),
  /** Of any data, which may be a copy of an environment. */
  field: (name, value) =>
    !isNoValue(withoutScheme(value)) &&
    !namesThing(name, value) &&
    !isPath(name, value) &&
    (IS_SURE.test(name) ||
      (IS_NAME.test(name) && (looksMade(name, value) || withoutScheme(value) !== value)) ||
      (/\b[A-Z][A-Z\d_]*$/.test(name) && isNamedAsVariable(name, value))),
  /** Or a parameter of the query, in a request to a model. None holds the app's data, so any hint in the name is enough. */
  header: (name) =>
    IS_SURE.test(name) || /auth|(?<!idempotency-)key|token|secret|passw|sig|cookie|credential/i.test(name),
  'request body': (name) => /^(api_?key|authorization(_token)?)$/i.test(name),
  /** A header, or a parameter of the query, in a request to a service. */
  'service request': (name, value) =>
    IS_SURE.test(name) ||
    /^(proxy-)?authorization$/i.test(name) ||
    ((IS_NAME.test(name) || NAME_IN_REQUEST.test(name)) && looksMade(name, withoutScheme(value))),
} satisfies Record<string, (name: string, value: string) => boolean>;

export type Place = keyof typeof PLACES;

export function isCredential(place: Place, name: string, value: string): boolean {
  return PLACES[place](name, value);
}

/** The credentials in the headers of a request to a service. */
export const credentialsInHead = (head: string) =>
  [...head.matchAll(/^([\w-]+): *(.+?)\r?$/gm)].flatMap(([, name = '', value = '']) =>
    isCredential('service request', name, value) ? value : [],
  );
