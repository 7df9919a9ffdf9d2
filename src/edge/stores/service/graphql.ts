import type { DocumentNode, OperationDefinitionNode } from 'graphql';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { parseExactJson } from './parse-body';

/** What a request shows of GraphQL. */
export interface Graphql {
  /**
   * `read` has only queries and subscriptions, and `write` has a mutation. `hidden` is meant as GraphQL and cannot be
   * read, as a persisted query is. `unsure` has a query beside other fields, as a request that saves a search might.
   */
  kind: 'read' | 'write' | 'hidden' | 'unsure';
  names: string[];
}

/** From the kind that decides a batch, to the kind that decides nothing. */
const KINDS = ['write', 'hidden', 'unsure', 'read'] as const;
const FIELDS = ['query', 'operationName', 'variables', 'extensions'];
/** The fields in which clients other than Apollo's name a persisted query. */
const DOCUMENT_IDS = ['id', 'doc_id', 'documentId', 'queryId'];
/** Only for text that does not parse. A guess may make a write, and never a read. */
const MUTATION = /\bmutation\b\s*(\w+\s*)?(\(\s*\$|[{@])/;

/** The text may be JSON that has a key twice, with its line breaks escaped. */
const mayBeMutation = (text: string) => MUTATION.test(text.replace(/\\[nrt]/g, ' '));

export function readGraphql({ path, query, body }: { path: string; query: JsonObject; body: Json }, type: string) {
  const isEndpoint = /\b(graphql|gql)\b/i.test(path);
  const isDocument = /^application\/graphql\s*(;|$)/i.test(type);
  // An upload has its requests as JSON in one field of a form.
  const upload = isRecord(body) && 'map' in body && typeof body.operations === 'string' && body.operations;
  const given = isDocument ? { query: body } : upload ? (parseExactJson(upload) ?? upload) : (body ?? {});
  const found = (isList(given) ? given : [given]).map((each) => readOne(each, query, isEndpoint || isDocument));
  if (found.every((each) => each === undefined)) return undefined;
  const kind = KINDS.find((wanted) => found.some((each) => (each?.kind ?? 'unsure') === wanted)) ?? 'unsure';
  return { kind, names: found.flatMap((each) => each?.names ?? []) } satisfies Graphql;
}

/** Servers differ on whether the URL or the body comes first, so both count. */
function readOne(body: Json, inUrl: JsonObject, isEndpoint: boolean): Graphql | undefined {
  const fields = isRecord(body) ? body : {};
  const all = (name: string) => [inUrl[name], fields[name]].flat().filter((value) => value) as Json[];
  const wanted = all('operationName').filter((name) => typeof name === 'string');
  const texts = all('query');
  const documents = texts.map(operationsIn);
  const chosen = documents.flatMap((operations = []) => {
    const named = operations.filter(({ name }) => name && wanted.includes(name.value));
    return named.length > 0 ? named : operations;
  });
  const names = chosen.length > 0 ? [...new Set(chosen.flatMap(namesOf))] : wanted;
  const unread = [body, ...texts.filter((_, at) => !documents[at])].filter((text) => typeof text === 'string');
  if (chosen.some(({ operation }) => `${operation}` === 'mutation') || unread.some(mayBeMutation))
    return { kind: 'write', names };
  if (chosen.length === 0 || documents.includes(undefined)) {
    const isPersisted =
      (isRecord(fields.extensions) && 'persistedQuery' in fields.extensions) ||
      ('variables' in fields && DOCUMENT_IDS.some((name) => name in fields));
    return isEndpoint || isPersisted || wanted.length > 0 ? { kind: 'hidden', names } : undefined;
  }
  const isOnlyGraphql = isRecord(body) && Object.keys(body).every((name) => FIELDS.includes(name));
  return { kind: isOnlyGraphql ? 'read' : 'unsure', names };
}

/** Gives nothing for a text that is no document to be run, such as SQL or a schema. */
function operationsIn(text: Json): OperationDefinitionNode[] | undefined {
  if (typeof text !== 'string' || !text.includes('{')) return undefined;
  // The package's index loads ten times as many modules.
  const { parse } = require('graphql/language/parser') as typeof import('graphql/language/parser');
  let document: DocumentNode;
  try {
    document = parse(text, { noLocation: true });
  } catch {
    return undefined;
  }
  const rest = document.definitions.filter(({ kind }) => `${kind}` !== 'FragmentDefinition');
  return rest.length > 0 && rest.every((each) => 'operation' in each) ? rest : undefined;
}

/** An operation with no name goes by its top fields. */
function namesOf({ name, selectionSet }: OperationDefinitionNode): string[] {
  return name ? [name.value] : selectionSet.selections.flatMap((each) => ('name' in each ? each.name.value : []));
}
