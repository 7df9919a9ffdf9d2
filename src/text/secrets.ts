const SECRET_NAME = /api_?key|_key$|secret|passw|token/i;
// A shorter value is likelier to be a flag or a placeholder, and replacing it would garble ordinary text.
const SHORTEST_SECRET = 8;

/** The credentials that a run has come across, and those in the environment. */
export class Secrets {
  private readonly known = new Set<string>();

  constructor() {
    for (const name of Object.keys(process.env)) {
      const value = SECRET_NAME.test(name) ? process.env[name]?.trim() : undefined;
      if (value && value.length >= 12) this.add(value);
    }
  }

  add(secret: string): void {
    if (secret.length < SHORTEST_SECRET) return;
    const inJson = JSON.stringify(secret).slice(1, -1);
    for (const form of [secret, encodeURIComponent(secret), inJson, inJson.replaceAll('/', '\\/')])
      this.known.add(form);
  }

  redact(text: string): string {
    return [...this.known]
      .sort((one, other) => other.length - one.length)
      .reduce((redacted, secret) => redacted.replaceAll(secret, '[redacted]'), text)
      .replace(/[\w.~+/=-]{8,}(?=…)/g, (cut) => this.redactCutOff(cut));
  }

  /** JSON data with every credential replaced, wherever it stands. */
  redactData<T>(data: T): T {
    if (this.known.size === 0) return data;
    const text = JSON.stringify(data);
    const starts = [...this.known].map((secret) => JSON.stringify(secret.slice(0, SHORTEST_SECRET)).slice(1, -1));
    if (!starts.some((start) => text.includes(start))) return data;
    return JSON.parse(text, (_, value: unknown) => {
      if (typeof value === 'string') return this.redact(value);
      if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([key, field]) => [this.redact(key), field]));
    }) as T;
  }

  /** A line that was shortened may end in the first part of a credential. */
  private redactCutOff(cut: string): string {
    for (const secret of this.known) {
      const at = cut.indexOf(secret.slice(0, SHORTEST_SECRET));
      if (at !== -1 && secret.startsWith(cut.slice(at))) return `${cut.slice(0, at)}[redacted]`;
    }
    return cut;
  }
}
