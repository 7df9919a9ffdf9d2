import { shared } from '../realms';
import { isCredential, isNamedAsVariable } from './credentials';

// A shorter value is likelier to be a flag or a placeholder, and replacing it would garble ordinary text.
const SHORTEST_SECRET = 8;

export const REDACTED = '[redacted]';
const LABELLED = /\[redacted\]\{(#?\w+)(?::(\d))?\}/g;

/** They hold a store's path, and the store is to learn whether the app has read them. */
export const watchedVariables = () => shared('watched variables', () => new Set<string>());

/** As it is, in an address, and in JSON: by itself, with its slashes escaped, and as text within other JSON. */
function formsOf(secret: string): string[] {
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const inJson = escaped(secret);
  return [secret, encodeURIComponent(secret), inJson, inJson.replaceAll('/', '\\/'), escaped(inJson)];
}

/**
 * A text, or JSON data, without the credentials of this process's environment as it is now. It is called where output
 * leaves: in the reports, the journal, a command's output and a test's error.
 */
export function redact<T extends string | object>(data: T): T {
  return new Secrets().redactData(data);
}

/** The credentials that a run has come across, and those in the environment. */
export class Secrets {
  /** Each form of each credential, with the label that stands for it in a recording. */
  private readonly known = new Map<string, string>();
  private readonly byName = new Map<string, string>();
  /** As `known`, for variables that older recordings took for none. They come last, and so shift no mark or number. */
  private readonly further = new Map<string, string>();
  private added = 0;

  constructor() {
    for (const variable of Object.keys(process.env)) {
      const value = watchedVariables().has(variable) ? '' : (process.env[variable]?.trim() ?? '');
      if (!isCredential('variable', variable, value)) continue;
      this.label(value, variable, isNamedAsVariable(variable, value) ? this.known : this.further);
    }
  }

  /** One that is not from the environment is named by the order in which the run met it. */
  add(secret: string, variable?: string): void {
    if (secret.length < SHORTEST_SECRET || (variable === undefined && this.known.has(secret))) return;
    this.label(secret, variable ?? `#${++this.added}`, this.known);
  }

  /** The longest first, since one may hold another. */
  get forms(): string[] {
    return [this.known, this.further].flatMap((labels) =>
      [...labels.keys()].sort((one, other) => other.length - one.length),
    );
  }

  /** With `labelled`, each mark says which credential it stands for, so that `restore` can undo it. */
  redact(text: string, labelled = false): string {
    const markOf = (form: string) =>
      labelled ? `${REDACTED}{${this.known.get(form) ?? this.further.get(form)}}` : REDACTED;
    return this.forms
      .reduce((redacted, form) => redacted.replaceAll(form, markOf(form)), text)
      .replace(/[\w.~+/=-]{8,}(?=…)/g, (cut) => this.redactCutOff(cut));
  }

  /** JSON data with every credential replaced, wherever it stands. */
  redactData<T>(data: T, labelled = false): T {
    if (this.byName.size === 0) return data;
    const text = JSON.stringify(data);
    const starts = this.forms.map((secret) => JSON.stringify(secret.slice(0, SHORTEST_SECRET)).slice(1, -1));
    return starts.some((start) => text.includes(start)) ? mapTexts(text, (each) => this.redact(each, labelled)) : data;
  }

  /** Puts today's credentials in place of labelled marks. The names of those that this run lacks go to `onAbsent`. */
  restore<T>(data: T, onAbsent: (name: string) => void): T {
    const text = JSON.stringify(data);
    if (!hasLabels(text)) return data;
    return mapTexts(text, (each) =>
      each.replace(LABELLED, (_, name: string, form: string | undefined) => {
        const secret = this.byName.get(name);
        if (secret === undefined) onAbsent(name);
        return formsOf(secret ?? '')[Number(form ?? 0)] || REDACTED;
      }),
    );
  }

  private label(secret: string, source: string, labels: Map<string, string>): void {
    const name = source.replace(/(?!^#)\W/g, '_');
    this.byName.set(name, secret);
    for (const [index, form] of formsOf(secret).entries())
      if (!labels.has(form)) labels.set(form, index === 0 ? name : `${name}:${index}`);
  }

  /** A line that was shortened may end in the first part of a credential. */
  private redactCutOff(cut: string): string {
    for (const secret of [...this.known.keys(), ...this.further.keys()]) {
      const at = cut.indexOf(secret.slice(0, SHORTEST_SECRET));
      if (at !== -1 && secret.startsWith(cut.slice(at))) return cut.slice(0, at) + REDACTED;
    }
    return cut;
  }
}

export function hasLabels(text: string): boolean {
  return text.search(LABELLED) !== -1;
}

/** Parses JSON with a change to each of its strings and keys. */
function mapTexts<T>(json: string, change: (text: string) => string): T {
  return JSON.parse(json, (_, value: unknown) => {
    if (typeof value === 'string') return change(value);
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [change(key), field]));
  }) as T;
}
