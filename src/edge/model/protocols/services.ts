import { isRecord } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import { isGoogle } from './gemini-interactions';
import { failedWith, stringIn, textOf } from './loose';
import type { Protocol } from './protocol';

const OF_OPENAI =
  /\/(conversations(\/[^/]+(\/items(\/[^/]+)?)?)?|responses\/[^/]+(\/cancel|\/input_items)?|moderations)$/;
const OF_GOOGLE = /\/interactions\/[^/]+(\/cancel)?$/;
const COUNTING = /\/messages\/count_tokens$|\/[^/]+:countTokens$|\/count-tokens(:rawPredict)?$/;

/** What an agent asks of its provider between answers: conversations, stored responses, moderation and counting tokens. */
export const services: Protocol = {
  name: 'provider-service',
  path: new RegExp(`${OF_OPENAI.source}|${OF_GOOGLE.source}|${COUNTING.source}`),
  conversation: '',
  isAside: true,
  isFree: true,
  anyMethod: true,

  readRequest(body, url, headers, method) {
    const [counting] = COUNTING.exec(url.pathname) ?? [];
    // Apps have conversations of their own.
    const isOpenai =
      url.hostname === 'api.openai.com' || /^(Azure)?OpenAI\/|^Agents\//.test(headers.get('user-agent') ?? '');
    const own = isOpenai ? OF_OPENAI : isGoogle(url, headers) ? OF_GOOGLE : undefined;
    const path = counting ?? own?.exec(url.pathname)?.[0];
    // Compaction takes tokens, and a stream is not read here.
    if (path === undefined || path.endsWith('/compact') || (url.searchParams.get('stream') ?? 'false') !== 'false')
      return undefined;
    const query = [...url.searchParams].filter(([name]) => /^(after|limit|order|include(\[\])?)$/.test(name));
    return { ...body, route: `${method} ${path}`, ...(query.length > 0 && { query }) };
  },

  toolsIn: () => [],
  messagesIn: () => [],

  decode(bytes) {
    const text = textOf(bytes);
    if (!isRecord(parseJson(text))) return failedWith(`The response is not a JSON object: ${text || '(empty)'}`);
    return { text: '', calls: [], usage: { input: 0, output: 0 } };
  },

  /** A provider that keeps nothing, flags nothing and counts nothing. */
  encode(_, { route, input }, id) {
    const path = stringIn(route);
    const unflagged = [input].flat().map(() => ({ flagged: false, categories: {}, category_scores: {} }));
    const body = COUNTING.test(path)
      ? { input_tokens: 0, inputTokens: 0, totalTokens: 0 }
      : path.endsWith('/moderations')
        ? { id: `modr_${id}`, results: unflagged }
        : /items$/.test(path)
          ? { object: 'list', data: [], has_more: false }
          : { id: /conv_\w+/.exec(path)?.[0] ?? `conv_${id}`, object: 'conversation', created_at: 0, metadata: {} };
    return Buffer.from(JSON.stringify(body));
  },
};
