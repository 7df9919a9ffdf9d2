const SECRET_NAME = /api_?key|_key$|secret|passw|token(?!i[sz])/i;
// A table's key is the name of a field, unless it looks random.
const DATA_KEY = /(^|_)(sort|partition|primary|foreign|range|hash|index|lookup|group|order|cache|routing)_key$/i;
const FIELD_NAME = /^[a-z]{1,16}([_.:-][a-z]{1,16}|[A-Z][a-z]{1,16})*$/;
// A shorter value is likelier to be a flag or a placeholder, and replacing it would garble ordinary text.
const SHORTEST_SECRET = 8;

export const REDACTED = '[redacted]';
const LABELLED = /\[redacted\]\{(#?\w+)(?::(\d))?\}/g;

/** As it is, in an address, and in JSON: by itself, with its slashes escaped, and as text within other JSON. */
function formsOf(secret: string): string[] {
  const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
  const inJson = escaped(secret);
  return [secret, encodeURIComponent(secret), inJson, inJson.replaceAll('/', '\\/'), escaped(inJson)];
}

/** The credentials that a run has come across, and those in the environment. */
export class Secrets {
  /** Each form of each credential, with the label that stands for it in a recording. */
  private readonly known = new Map<string, string>();
  private readonly byName = new Map<string, string>();
  private added = 0;

  constructor() {
    for (const name of Object.keys(process.env)) {
      const value = SECRET_NAME.test(name) ? process.env[name]?.trim() : undefined;
      if (value && value.length >= 12 && !(DATA_KEY.test(name) && FIELD_NAME.test(value))) this.add(value, name);
    }
  }

  /** One that is not from the environment is named by the order in which the run met it. */
  add(secret: string, variable?: string): void {
    if (secret.length < SHORTEST_SECRET || (variable === undefined && this.known.has(secret))) return;
    const name = variable?.replace(/\W/g, '_') ?? `#${++this.added}`;
    this.byName.set(name, secret);
    for (const [index, form] of formsOf(secret).entries())
      if (!this.known.has(form)) this.known.set(form, index === 0 ? name : `${name}:${index}`);
  }

  /** The longest first, since one may hold another. */
  get forms(): string[] {
    return [...this.known.keys()].sort((one, other) => other.length - one.length);
  }

  /** With `labelled`, each mark says which credential it stands for, so that `restore` can undo it. */
  redact(text: string, labelled = false): string {
    const markOf = (form: string) => (labelled ? `${REDACTED}{${this.known.get(form)}}` : REDACTED);
    return this.forms
      .reduce((redacted, form) => redacted.replaceAll(form, markOf(form)), text)
      .replace(/[\w.~+/=-]{8,}(?=…)/g, (cut) => this.redactCutOff(cut));
  }

  /** JSON data with every credential replaced, wherever it stands. */
  redactData<T>(data: T, labelled = false): T {
    if (this.known.size === 0) return data;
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

  /** A line that was shortened may end in the first part of a credential. */
  private redactCutOff(cut: string): string {
    for (const secret of this.known.keys()) {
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
