import { isList, isRecord, type Json, type JsonObject } from '../../util/json/json';
import { parseJson } from '../../util/json/parse-json';

interface Known {
  body: JsonObject;
  field: string;
  /** The text up to the bracket that closes the conversation, and the text from there on. */
  head: string;
  tail: string;
}

/**
 * Parses the bodies of one run's requests. Most are the one before with messages added, and parsing each whole would
 * cost the square of the conversation's length. The messages that two bodies have in common are the same objects.
 */
export class GrowingBody {
  private known: Known | undefined;

  readonly parse = (text: string, conversation: string): Json | undefined => {
    const grown = this.known && grownFrom(this.known, text);
    const body = grown?.body ?? parseJson(text);
    this.known = grown ?? (isRecord(body) ? locateConversation(body, conversation, text) : undefined);
    return body;
  };
}

function grownFrom({ body, field, head, tail }: Known, text: string): Known | undefined {
  const end = text.length - tail.length;
  if (end <= head.length || text[head.length] !== ',' || text.slice(end) !== tail) return undefined;
  if (text.slice(0, head.length) !== head) return undefined;
  const added = parseJson(`[${text.slice(head.length + 1, end)}]`);
  if (!isList(added) || added.length === 0) return undefined;
  return { body: { ...body, [field]: [...(body[field] as Json[]), ...added] }, field, head: text.slice(0, end), tail };
}

function locateConversation(body: JsonObject, field: string, text: string): Known | undefined {
  const list = body[field];
  // Only in text that is laid out as JSON.stringify would is the place certain.
  if (!isList(list) || list.length === 0 || JSON.stringify(body) !== text) return undefined;
  const entries = Object.entries(body);
  const upToField = entries.slice(0, entries.findIndex(([name]) => name === field) + 1);
  const end = JSON.stringify(Object.fromEntries(upToField)).length - ']}'.length;
  return { body, field, head: text.slice(0, end), tail: text.slice(end) };
}
