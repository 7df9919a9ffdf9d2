import { shared } from '../realms';
import { isCredential, withoutScheme } from './credentials';
import { HINT_OF_FORM, HINT_OF_NAME, replaceCredentials } from './credentials-in-text';
import { widenCuts } from './cut-credentials';
import { mapTexts } from './map-texts';
import { TextSet } from './text-set';

export const REDACTED = '[redacted]';
/** A mark that says which credential it stands for, and in which of its forms. */
export const LABELLED = /\[redacted\]\{(#?\w+)(?::(\d))?\}/g;
/** The start of the label of a credential that has no source by which a replay could find it. */
export const FOUND = 'found_';

// A shorter value is likelier to be a flag or a placeholder.
const SHORTEST_KEY = 8;
const LONGEST_CUT = 1000;
/** With its quotes and its colon. */
const LONGEST_NAME = 40;
const WORD = /^[a-z]+$/i;
/** The passwords of a database on a developer's machine, which are ordinary words everywhere else. */
const COMMON = /^(postgres(ql)?|password|database|changeme|localhost|username|assistant|function|redacted)$/i;
/** The fields whose words say what a record is. */
const STRUCTURE = [undefined, 'kind', 'type', 'role', 'status', 'outcome', 'speaker', 'source'];

/** These variables hold a store's path, and the store is to learn whether the app has read them. */
export const watchedVariables = () => shared('watched variables', () => new Set<string>());

/** A credential as it is, in an address, and in JSON: by itself, with its slashes escaped, and as text within other JSON. */
export function formsOf(secret: string): string[] {
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const inJson = escaped(secret);
  const inAddress = encodeURIComponent(Buffer.from(secret).toString());
  return [secret, inAddress, inJson, inJson.replaceAll('/', '\\/'), escaped(inJson)];
}

/** Whether a credential can be replaced wherever it stands without garbling other text. Any other is replaced beside its name. */
export const isDistinct = (secret: string) =>
  secret.length >= SHORTEST_KEY ? !COMMON.test(secret) : secret.length >= 6 && /\d/.test(secret) && /\D/.test(secret);

/**
 * A text, or JSON data, without the credentials of this process's environment and those of a well-known form. This is called
 * where output leaves: in the reports, the journal, a command's output and a test's error.
 */
export function redact<T extends string | object>(data: T): T {
  return new Secrets().redact(data);
}

/** As `redact`, for a message, in which values may have been cut. */
export const redactMessage = (text: string) => new Secrets().redactMessages(text);

/** The credentials that a run has come across, and those in the environment. */
export class Secrets {
  /** Each form of each credential, with the label that stands for it in a recording. */
  private readonly labels = new Map<string, string>();
  private readonly values = new Map<string, string>();
  private readonly variablesSeen = new Map<string, string>();
  /** The forms that are replaced wherever they stand, and the others. */
  private readonly distinct = new TextSet();
  private readonly plain = new Set<string>();
  private keys = 0;

  /** With `isSupplied`, a field's name counts too, except for the values of which that says yes. */
  constructor(private readonly isSupplied?: (value: string) => boolean) {}

  /** A key of a model request is labelled by the variable that holds it, or else by the order in which the run met it. */
  addKey(key: string): void {
    if (this.variablesSeen.size === 0) this.readVariables();
    const isNamed = this.labels.get(key)?.startsWith(FOUND) === false;
    if (key.length >= SHORTEST_KEY && !isNamed) this.label(key, `#${++this.keys}`);
  }

  add(given: string): void {
    const secret = withoutScheme(given);
    if (secret === '' || secret.includes(REDACTED) || this.labels.has(secret)) return;
    this.label(secret, `${FOUND}${shapeOf(secret)}${this.values.size + 1}`);
  }

  /** For the variables of another process. */
  addVariables(variables: Record<string, string | undefined>): void {
    this.readVariables();
    for (const [name, value = ''] of Object.entries(variables)) this.addVariable(name, value.trim());
  }

  /** Notes the credentials that the data shows, so that they are replaced where nothing shows them to be one too. */
  learn(data: unknown): void {
    this.readVariables();
    const note = (secret: string) => {
      for (const form of [unescaped(secret), secret]) this.add(form);
      return secret;
    };
    mapTexts(data, (text, name) => this.replaceShown(text, name, note));
  }

  /** A text or JSON data with every credential replaced. With `labelled`, a replay can put today's value in each mark's place. */
  redact<T>(data: T, labelled = false): T {
    this.readVariables();
    const text = JSON.stringify(data) ?? '';
    const mayShowOne = HINT_OF_FORM.test(text) || (this.isSupplied !== undefined && HINT_OF_NAME.test(text));
    if (mayShowOne) this.learn(data);
    else if (!this.distinct.mayBeIn(text, (prefix) => JSON.stringify(prefix).slice(1, -1))) return data;
    const markOf = (form: string) =>
      labelled && this.labels.has(form) ? `${REDACTED}{${this.labels.get(form)}}` : REDACTED;
    return mapTexts(data, (each, name) => {
      const rest = this.replaceKnown(each, name, markOf);
      return mayShowOne ? this.replaceShown(rest, name, markOf) : rest;
    });
  }

  /** As `redact`, for our own messages, in which values may have been cut. Never for a recording, where "…" is the app's or the model's. */
  redactMessages<T>(data: T): T {
    const redacted = this.redact(data);
    let widen: ((text: string) => string) | undefined;
    const known = () => [...this.labels.keys()].filter((form) => !this.plain.has(form));
    return mapTexts(redacted, (text) => (text.includes('…') ? (widen ??= widenCuts(known()))(text) : text));
  }

  /** The parts of a text that hold a credential, with the name before it where only that tells. */
  spansIn(text: string): string[] {
    this.learn(text);
    const spans: string[] = [];
    for (const form of this.plain) {
      for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + form.length))
        spans.push(text.slice(Math.max(0, at - LONGEST_NAME), at + form.length + 1));
    }
    this.distinct.replaceIn(text, (form) => {
      spans.push(form);
      return form;
    });
    return spans;
  }

  /** Today's value of the credential with this label. */
  valueOf(label: string): string | undefined {
    this.readVariables();
    return label.startsWith(FOUND) ? undefined : this.values.get(label);
  }

  /** The credential, in any of its forms, that stands at this place of a text. */
  at(text: string, place: number): { form: string; secret: string } | undefined {
    const form =
      this.distinct.at(text, place) ??
      [...this.plain].filter((each) => text.startsWith(each, place)).sort(longestFirst)[0];
    const secret = this.values.get(this.labels.get(form ?? '')?.replace(/:\d$/, '') ?? '');
    return form === undefined || secret === undefined ? undefined : { form, secret };
  }

  /** The variables are read at each use, since an app may load its .env file during a run. */
  private readVariables(): void {
    const [{ env }, watched] = [process, watchedVariables()];
    for (const name of Object.keys(env)) {
      const value = watched.has(name) ? '' : (env[name]?.trim() ?? '');
      if (this.variablesSeen.get(name) === value) continue;
      this.variablesSeen.set(name, value);
      this.addVariable(name, value);
    }
  }

  private addVariable(name: string, value: string): void {
    for (const [at, secret] of secretsInVariable(name, value).entries())
      this.label(secret, name.replace(/\W/g, '_') + (at > 0 ? `_${at}` : ''));
  }

  private label(secret: string, label: string): void {
    this.values.set(label, secret);
    for (const [index, form] of formsOf(secret).entries()) {
      const known = this.labels.get(form);
      if (known === undefined) (isDistinct(secret) ? this.distinct : this.plain).add(form);
      if (known === undefined || (known.startsWith(FOUND) && !label.startsWith(FOUND)))
        this.labels.set(form, index === 0 ? label : `${label}:${index}`);
    }
  }

  private replaceKnown(text: string, name: string | undefined, markOf: (form: string) => string): string {
    if (WORD.test(text) && text.length < 12 && STRUCTURE.includes(name)) return text;
    // A word or a number counts only by itself. In JSON text, the letter of an escape is no part of it.
    const isWithinWord = (form: string, at: number) =>
      /^([a-z]+|\d+)$/i.test(form) &&
      (/(?<!\\(?=[nrt]))[a-z\d]$/i.test(text.slice(Math.max(0, at - 2), at)) ||
        /[a-z\d]/i.test(text.charAt(at + form.length)));
    const redacted = this.distinct.replaceIn(text, (form, at) => (isWithinWord(form, at) ? form : markOf(form)));
    return redacted.includes('…')
      ? redacted
          .split('…')
          .map((part, at, all) => (at < all.length - 1 ? this.redactCutOff(part) : part))
          .join('…')
      : redacted;
  }

  /** A line that was shortened may end in the first part of a credential. */
  private redactCutOff(cut: string): string {
    for (let at = Math.max(0, cut.length - LONGEST_CUT); at <= cut.length - SHORTEST_KEY; at++)
      if (this.distinct.hasStart(cut.slice(at))) return cut.slice(0, at) + REDACTED;
    return cut;
  }

  /** Replaces what its form or its name shows to be a credential. */
  private replaceShown(text: string, name: string | undefined, replace: (secret: string) => string): string {
    const { isSupplied } = this;
    function hide(value: string, by: 'form' | 'name'): string {
      const secret = withoutScheme(value);
      const isKept = value.includes(REDACTED) || (by === 'name' && isSupplied?.(unescaped(secret)));
      return isKept ? value : value.slice(0, -secret.length) + replace(secret);
    }
    const isNamed = isSupplied && name && HINT_OF_NAME.test(name) && isCredential('field', name, text);
    return replaceCredentials(isNamed ? hide(text, 'name') : text, isSupplied !== undefined, hide);
  }
}

/** Whether a value looks made by a machine, so that a replay can tell it from a word that stands in its place. */
export const looksRandom = (text: string) => /^[^\s"'\\{}]+$/.test(text) && /\d|[a-z][A-Z]/.test(text);

/** The part of a credential's label that says what its stand-in must look like. */
const shapeOf = (secret: string) => (/^\d+$/.test(secret) ? 'digits_' : looksRandom(secret) ? '' : 'words_');
const longestFirst = (one: string, other: string) => other.length - one.length;

/** A value that was found between quotes, or in an address. */
function unescaped(value: string): string {
  try {
    return value.includes('\\') ? unescaped(JSON.parse(`"${value}"`) as string) : decodeURIComponent(value);
  } catch {
    return value;
  }
}

const inVariables = new Map<string, string[]>();

/** A variable's value, or the credentials within it, such as the password of `DATABASE_URL`. */
function secretsInVariable(name: string, value: string): string[] {
  const key = `${name}=${value}`;
  const known = inVariables.get(key);
  if (known) return known;
  const found = new Set(isCredential('variable', name, value) ? [withoutScheme(value)] : []);
  replaceCredentials(value, true, (secret) => {
    found.add(unescaped(secret)).add(secret);
    return secret;
  });
  inVariables.set(key, [...found]);
  return [...found];
}
