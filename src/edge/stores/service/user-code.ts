// Calls the `answer` and the `reads` that the user gave, and names them when they go wrong.
import type { ToolContext } from '../../../core/tools/tool-types';
import { print } from '../../../util/json/print';
import { messageOf } from '../../../util/text/message-of';
import { UsageError } from '../../../util/text/usage-error';
import type { Sent, ServiceRequest } from './read-request';

export interface AnswerContext<State> extends ToolContext<State> {
  /**
   * Returns that response, and says that the write took no effect, whatever its status.
   *
   * @example
   * const answer = (_, { refuse }) => refuse(Response.json({ ok: false, error: 'channel_not_found' }));
   */
  refuse: (response: Response) => Response;
}

/** The request as `answer` gets it, with the fields that it would have in `sent`. So its `body` is parsed. */
export type ParsedRequest = Omit<Request, 'body'> & Sent;

const subjectOf = (option: string, { url, sent }: ServiceRequest) =>
  `The "${option}" of the service, for ${sent.method} ${url.host}${url.pathname},`;

function toRequest({ url, headers, bytes, sent: { method } }: ServiceRequest): Request {
  const body = bytes.length > 0 && method !== 'GET' && method !== 'HEAD' ? bytes : null;
  return new Request(url, { method, headers, body });
}

const isResponse = (value: unknown): value is Response =>
  typeof (value as Partial<Response> | undefined)?.arrayBuffer === 'function';

export async function askReads(reads: (request: ParsedRequest) => unknown, request: ServiceRequest): Promise<boolean> {
  let verdict: unknown;
  try {
    // A copy, so that `reads` cannot change what is listed.
    const fields = Object.getOwnPropertyDescriptors(JSON.parse(JSON.stringify(request.sent)) as Sent);
    verdict = await reads(Object.defineProperties(toRequest(request), fields) as ParsedRequest);
  } catch (error) {
    throw new UsageError(`${subjectOf('reads', request)} threw: ${messageOf(error)}`);
  }
  // As `operation?.startsWith('Get')` gives for a request with no operation.
  if (verdict === undefined || typeof verdict === 'boolean') return verdict === true;
  throw new UsageError(`${subjectOf('reads', request)} returned ${print(verdict, 60)}. Return true or false.`);
}

export async function askAnswer(
  answer: (request: Request, context: AnswerContext<unknown>) => unknown,
  request: ServiceRequest,
  context: ToolContext<unknown>,
): Promise<{ response: Response; isRefused: boolean } | undefined> {
  const subject = subjectOf('answer', request);
  const refusals = new Set<unknown>();
  function refuse(response: Response): Response {
    refusals.add(response);
    return response;
  }
  let response: unknown;
  try {
    response = await answer(toRequest(request), { ...context, refuse });
  } catch (error) {
    throw new UsageError(`${subject} threw: ${messageOf(error)}. To refuse a request, return a status from 400.`);
  }
  const isNothing = response === undefined || response === null;
  if (refusals.size > 0 && isNothing)
    throw new UsageError(`${subject} called refuse() and returned nothing. Write return refuse(Response.json(…)).`);
  if (isNothing) return undefined;
  if (!isResponse(response))
    throw new UsageError(`${subject} returned ${print(response, 60)}. Return a Response, such as Response.json(…).`);
  if (response.status === 0)
    throw new UsageError(`${subject} returned Response.error(). To lose a connection, use a fault.`);
  if (response.bodyUsed || response.body?.locked)
    throw new UsageError(`${subject} returned a Response that has been read. Make a new one for each request.`);
  return { response, isRefused: refusals.has(response) };
}
