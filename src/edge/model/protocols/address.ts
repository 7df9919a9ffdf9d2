// What a request's address says of its model.
import { unescape } from 'node:querystring';
import type { JsonObject } from '../../../util/json/json';

export const INVOKE_PATH = /\/model\/(.+)\/invoke(-with-response-stream)?$/;

/** Azure takes the model from the address, and a replay must notice when that changes. */
export function withDeployment(body: JsonObject, { pathname }: URL): JsonObject {
  const deployment = /\/deployments\/([^/]+)\//.exec(pathname)?.[1];
  return deployment ? { ...body, deployment } : body;
}

/** For an API whose `path` has the model in its first group, and whose second group asks for a stream. */
export function withModelIn(path: RegExp, body: JsonObject, url: URL): JsonObject {
  const [, model = '', stream] = path.exec(pathOf(url)) ?? [];
  return { ...body, model, ...(stream && { stream: true }) };
}

/** The path is decoded, since a model's name may be escaped in it. */
export const pathOf = ({ pathname }: URL) => unescape(pathname).replace(/\/$/, '');
