import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { files, readJsonFile, writeAtomically } from '../../../util/json/json-file';
import { parseJson } from '../../../util/json/parse-json';
import { UsageError } from '../../../util/text/usage-error';
import { isInstruction, nameOf, partOf } from '../edits/setup';
import { PROTOCOLS } from '../protocols';
import type { Protocol } from '../protocols/protocol';
import type { StoredExchange } from './stored-run';

// Instructions and tools are the same in most requests of a test file, so each is a file of its own beside the
// recordings. Its name comes from its content: two branches or workers never write different things to one.

export const SHARED_FOLDER = 'shared';
/** What is shorter stays in its place, as a file would save nothing. */
const LEAST_LENGTH = 120;
const NAME = /^[a-z\d-]+-[\da-f]{10}\.json$/;
const REFERENCE = /"\$shared":\s*"([^"]+)"/g;
/** A field of the user's that is named like one of these gets one more `$`. */
const OUR_FIELDS = /^\$+(shared|lines|event)$/;

const unescapedName = (key: string) => (OUR_FIELDS.test(key) ? key.slice(1) : key);

const digestOf = (value: Json) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 10);

const mapFields = (record: JsonObject, map: (value: Json, key: string) => Json, rename = (key: string) => key) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [rename(key), map(value, key)]));

export function escaped(value: Json): Json {
  if (isList(value)) return value.map(escaped);
  return isRecord(value) ? mapFields(value, escaped, (key) => key.replace(OUR_FIELDS, '$$$&')) : value;
}

function inLines(value: Json): Json {
  if (typeof value === 'string') return value.includes('\n') ? { $lines: value.split('\n') } : value;
  return isList(value) ? value.map(inLines) : isRecord(value) ? mapFields(value, inLines) : value;
}

/** Thrown where a merge or an edit has taken away what a recording refers to. */
export class MissingPart extends UsageError {}

/** The shared parts of the recordings in one folder. */
export class SharedParts {
  private readonly folder: string;
  private readonly known = new Map<string, Json>();

  constructor(private readonly recordingsFolder: string) {
    this.folder = join(recordingsFolder, SHARED_FOLDER);
  }

  /** Writes the instructions and tools of an `escaped` copy of an exchange, and puts references in their place in that copy. */
  store({ api, request, response }: StoredExchange): void {
    const protocol = PROTOCOLS.find(({ name }) => name === api);
    if (!protocol) return;
    request.set &&= this.inFields(protocol, request.set);
    for (const [field, list] of Object.entries(request.extend ?? {}))
      list.add = this.inField(protocol, field, list.add, true) as Json[];
    // The Responses API repeats both in each answer, and three times in a stream.
    if (isRecord(response.json)) response.json = this.inFields(protocol, response.json);
    response.events &&= response.events.map((event) => this.inEvent(protocol, event) as string);
  }

  restore(value: Json): Json {
    if (isList(value)) return value.map((item) => this.restore(item));
    if (!isRecord(value)) return value;
    const { $shared: name, $lines: lines, $event: head, data = null } = value;
    if (typeof name === 'string') return this.read(name);
    if (isList(lines)) return (lines as string[]).join('\n');
    if (typeof head === 'string') return head + JSON.stringify(this.restore(data));
    return mapFields(value, (field) => this.restore(field), unescapedName);
  }

  /** The names of the parts that a file refers to, directly or through another. */
  usedBy(file: string, found = new Set<string>()): Set<string> {
    const text = files.existsSync(file) ? files.readFileSync(file, 'utf8') : '';
    for (const [, name = ''] of text.matchAll(REFERENCE))
      if (NAME.test(name) && !found.has(name)) this.usedBy(join(this.folder, name), found.add(name));
    return found;
  }

  /** The files, of these or of all, that no recording refers to but those that are `gone`. */
  unused(names: readonly string[] = jsonFilesIn(this.folder), gone: readonly string[] = []): string[] {
    const used = new Set<string>();
    for (const name of jsonFilesIn(this.recordingsFolder)) {
      if (names.every((each) => used.has(each))) break;
      const file = join(this.recordingsFolder, name);
      if (!gone.includes(file)) this.usedBy(file, used);
    }
    return names.filter((name) => !used.has(name)).map((name) => join(this.folder, name));
  }

  private inFields(protocol: Protocol, fields: JsonObject): JsonObject {
    return mapFields(fields, (value, field) => this.inField(protocol, field, value));
  }

  private inField(protocol: Protocol, field: string, value: Json, staysList = false): Json {
    if (field === protocol.conversation) {
      const shared = (item: Json) => (isInstruction(protocol, item) ? this.write('instructions', item) : item);
      return isList(value) ? value.map(shared) : value;
    }
    const part = partOf(protocol, field, value);
    if (part !== 'instructions' && part !== 'tools') return value;
    const inner = part === 'tools' ? this.inTools(value) : value;
    return staysList && isList(inner) ? inner.map((item) => this.write(part, item)) : this.write(part, inner);
  }

  private inTools(value: Json): Json {
    if (!isList(value)) return isRecord(value) ? mapFields(value, (field) => this.inTools(field)) : value;
    return value.map((item) => (nameOf(item) ? this.write(`tool-${nameOf(item)}`, item) : this.inTools(item)));
  }

  private inEvent(protocol: Protocol, event: string): Json {
    const [, head = '', text = ''] = /^(event: response\.\w+\ndata: )(.*)$/.exec(event) ?? [];
    const parsed = parseJson(text);
    if (!isRecord(parsed) || !isRecord(parsed.response) || JSON.stringify(parsed) !== text) return event;
    const data = escaped(parsed) as JsonObject;
    return { $event: head, data: { ...data, response: this.inFields(protocol, data.response as JsonObject) } };
  }

  private write(label: string, value: Json): Json {
    if (JSON.stringify(value).length < LEAST_LENGTH) return value;
    const content = inLines(value);
    const words = label.toLowerCase().match(/[a-z\d]+/g) ?? [];
    const name = `${words.join('-').slice(0, 40)}-${digestOf(content)}.json`;
    if (!this.known.has(name) && !this.isWhole(name))
      writeAtomically(join(this.folder, name), `${JSON.stringify(content, null, 2)}\n`);
    this.known.set(name, content);
    return { $shared: name };
  }

  private isWhole(name: string): boolean {
    try {
      return name.endsWith(`-${digestOf(readJsonFile(join(this.folder, name)))}.json`);
    } catch {
      return false;
    }
  }

  private read(name: string): Json {
    const known = this.known.get(name);
    if (known !== undefined) return known;
    const file = join(this.folder, name);
    // A part that was edited along with the app's own prompt would have old answers pass for new ones.
    if (!NAME.test(name) || !this.isWhole(name))
      throw new MissingPart(`A recording refers to ${file}, which is missing or has been edited.`);
    const value = this.restore(readJsonFile(file));
    this.known.set(name, value);
    return value;
  }
}

export const jsonFilesIn = (folder: string) =>
  (files.existsSync(folder) ? files.readdirSync(folder) : []).filter((name) => name.endsWith('.json'));
