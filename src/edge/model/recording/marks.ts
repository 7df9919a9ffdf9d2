import { isList, isRecord, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { mapTexts } from '../../../util/text/map-texts';
import { formsOf, FOUND, isDistinct, LABELLED, looksRandom, REDACTED, type Secrets } from '../../../util/text/secrets';

/** So much of the text before a mark finds its place, where an id further back has changed. */
const ANCHOR = 12;

export const hasLabels = (data: unknown) => JSON.stringify(data).search(LABELLED) !== -1;

/** Credentials, by their labels. */
type Values = Map<string, string>;

/**
 * Gives the marks of one recorded run today's values. A credential that a request held is taken from the same place in
 * today's request, so that the model's recorded answers can hand it on.
 */
export class Marks {
  /** The labels of the credentials that the answers held, and that this run has no value for. */
  readonly absent = new Set<string>();
  private readonly values: Values = new Map();

  constructor(private readonly secrets: Secrets) {}

  /** The recorded request with today's credentials. A mark for which `sent` has none stays, and loses its label. */
  fill(recorded: JsonObject, sent: JsonObject, found: Values = new Map()): JsonObject {
    const visit = (old: Json, now: Json | undefined): Json => {
      if (typeof old === 'string') return this.fillText(old, typeof now === 'string' ? now : '', found);
      if (isList(old)) return old.map((item, at) => visit(item, isList(now) ? now[at] : undefined));
      if (!isRecord(old)) return old;
      const fields = Object.entries(old).map(([key, field]) => [
        key.replace(LABELLED, REDACTED),
        visit(field, isRecord(now) ? ownField(now, key) : undefined),
      ]);
      return Object.fromEntries(fields) as JsonObject;
    };
    return visit(recorded, sent) as JsonObject;
  }

  /** Keeps today's credentials for later answers, once `sent` has turned out to be this recorded request. */
  keep(recorded: JsonObject, sent: JsonObject): void {
    const found: Values = new Map();
    this.fill(recorded, sent, found);
    for (const [label, secret] of found) {
      this.values.set(label, secret);
      this.secrets.add(secret);
    }
  }

  /** A recorded answer, as the agent is to get it. */
  restore<T>(answer: T): T {
    const restoreMark = (_: string, label: string, form = '0') =>
      formsOf(this.values.get(label) ?? this.secrets.valueOf(label) ?? this.standIn(label))[Number(form)] ?? REDACTED;
    return hasLabels(answer) ? mapTexts(answer, (text) => text.replace(LABELLED, restoreMark)) : answer;
  }

  /** The model may have made a password up. Its stand-in is like no other, and meets the usual rules for passwords. */
  private standIn(label: string): string {
    this.absent.add(label);
    if (!label.startsWith(FOUND)) return REDACTED;
    const number = label.replace(/\D/g, '');
    const standIn = label.includes('digits') ? `9${number.padStart(5, '0')}` : `Redacted-password-${number}!`;
    this.values.set(label, standIn);
    this.secrets.add(standIn);
    return standIn;
  }

  private fillText(old: string, now: string, found: Values): string {
    if (!old.includes(REDACTED)) return old;
    // Each mark gives two parts, its label and its form, between the plain texts.
    const parts = old.split(LABELLED);
    let [filled, place] = ['', 0];
    for (let at = 0; at < parts.length - 1; at += 3) {
      const [before = '', label = '', , after = ''] = parts.slice(at, at + 4);
      const start = place === -1 ? -1 : placeAfter(before, now, place);
      const today = start === -1 ? undefined : this.credentialAt(now, start, after, label.includes('words'));
      const isSame = today && [this.values.get(label) ?? found.get(label) ?? today.secret].includes(today.secret);
      if (isSame) found.set(label, today.secret);
      filled += before + (isSame ? today.form : REDACTED);
      place = today ? start + today.form.length : -1;
    }
    return filled + parts.at(-1);
  }

  /** What is not known to be a credential must look as the recorded one did, so that `undefined` or an error does not pass for it. */
  private credentialAt(
    text: string,
    start: number,
    after: string,
    isWords: boolean,
  ): { form: string; secret: string } | undefined {
    const known = text.startsWith(REDACTED, start)
      ? { form: REDACTED, secret: REDACTED }
      : this.secrets.at(text, start);
    if (known && text.startsWith(after.slice(0, 1), start + known.form.length)) return known;
    const end = after === '' ? text.length : text.indexOf(after.slice(0, isWords ? ANCHOR : 4), start + 1);
    const form = end === -1 ? '' : text.slice(start, end);
    const fits = isWords ? /^(?!undefined$|null$).{1,200}$/.test(form) : isDistinct(form) && looksRandom(form);
    return fits ? { form, secret: form } : undefined;
  }
}

/** Where `text` goes on after what stands for `before`, which begins at `from`. */
function placeAfter(before: string, text: string, from: number): number {
  if (text.startsWith(before, from)) return from + before.length;
  const anchor = before.slice(-ANCHOR);
  let place = from;
  for (let left = before.split(anchor).length - 1; left > 0; left--) {
    const at = text.indexOf(anchor, place);
    if (at === -1) return -1;
    place = at + anchor.length;
  }
  return place;
}
