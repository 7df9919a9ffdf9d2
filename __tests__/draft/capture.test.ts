import { once } from 'node:events';
import { createServer } from 'node:http';
import { BrowserProxy } from '../../src/commands/capture/browser-proxy';
import { byTheClock } from '../../src/commands/capture/options';
import { textsIn, TurnFinder } from '../../src/commands/capture/turns';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { toCode } from '../../src/util/json/code';
import { Secrets } from '../../src/util/text/secrets';

describe("the user's turns", () => {
  const protocol = PROTOCOLS.find(({ path }) => path.test('/v1/chat/completions'));
  const TOOLS = [{ type: 'function', function: { name: 'act' } }];

  /** Each step is a request of the page, and the user's messages that the model is then sent. */
  async function turnsOf(
    steps: [path: string, body: unknown, prompts?: string[], tools?: object[]][],
    answers: string[] = [],
  ) {
    const finder = new TurnFinder<number>();
    for (const [at, [path, body, prompts = [], tools = TOOLS]] of steps.entries()) {
      const isForm = body instanceof URLSearchParams;
      const request: any = {
        url: path,
        headers: { 'content-type': isForm ? 'application/x-www-form-urlencoded' : '' },
      };
      let isOpen = true;
      const texts = await textsIn(request, Buffer.from(isForm ? `${body}` : (JSON.stringify(body) ?? '')));
      finder.hearPage({ path: path.split('?')[0]!, texts, isOpen: () => isOpen }, at);
      for (const content of prompts)
        finder.hearModel({ protocol, body: { messages: [{ role: 'user', content }], tools } } as any, at, answers);
      isOpen = false;
    }
    return finder.turns.map(({ words, before }) => `${before} ${words}`);
  }

  test('are found in JSON, a form and a query, inside a template', async () => {
    const found = await turnsOf([
      ['/chat', { lang: 'en', parts: [{ type: 'text', text: 'Hi there' }] }, ['The user sent this text: Hi there']],
      ['/chat', new URLSearchParams({ message: 'a & b' }), ['Say: a & b']],
      ['/chat?q=third+one', undefined, ['third one']],
      ['/chat', { message: '{"order":"seven"}' }, ['{"order":"seven"}']],
    ]);
    expect(found).toEqual(['0 Hi there', '1 a & b', '2 third one', '3 {"order":"seven"}']);
  });

  test('are not what was clicked before, though the prompt quotes it', async () => {
    const note = 'Leave it with the neighbour, please';
    expect(
      await turnsOf([
        ['/orders', { note }],
        ['/chat', { message: 'Cancel' }, [`Orders: ${note}\nUser: Cancel`]],
      ]),
    ).toEqual(['1 Cancel']);
  });

  test('are the new words, where the whole chat is sent as one text', async () => {
    const chat = ['Refund my first order', 'Are you quite sure about that?', 'Yes', 'Really, truly sure?', 'Yes'];
    const steps = [1, 3, 5].map((length): any => [
      '/chat',
      { chat: chat.slice(0, length) },
      [chat.slice(0, length).join('\n')],
    ]);
    expect(await turnsOf(steps, [chat[1]!, chat[3]!])).toEqual(['0 Refund my first order', '1 Yes', '2 Yes']);
  });

  test.each([[TOOLS], [[]]])('count once each, with retries and titles, even in the same words', async (tools) => {
    const turn: any = [
      ['/title', { message: 'Yes' }, ['Name this: Yes'], []],
      ['/chat', { message: 'Yes' }, ['Yes', 'Yes'], tools],
    ];
    expect(await turnsOf([...turn, ...turn])).toEqual(['0 Yes', '2 Yes']);
  });

  test("are the model's own messages where the page's are not seen", async () => {
    expect(
      await turnsOf([
        ['/', undefined, ['Hello']],
        ['/', undefined, ['Sum it up'], []],
      ]),
    ).toEqual(['0 Hello']);
  });
});

test('a reading of the clock stays as far from now, and a chosen time stays as it is', () => {
  const began = Date.now() - 1234;
  const iso = (ms: number) => new Date(ms).toISOString();
  const chosen = { id: began, slot: '2031-05-05T15:00:00.000Z', day: iso(began).slice(0, 10), phone: 1712345678 };
  const row = {
    at: iso(began),
    plain: iso(began).slice(0, 19).replace('T', ' '),
    ms: began,
    expires: iso(began + 3_600_007),
    ...chosen,
  };
  const code = toCode(byTheClock(row, began));
  const later = jest.useFakeTimers({ now: Date.UTC(2030, 0, 1) }) && eval(`(${code})`);
  jest.useRealTimers();
  expect(later).toEqual({
    at: '2030-01-01T00:00:00.000Z',
    plain: '2030-01-01 00:00:00',
    ms: Date.UTC(2030, 0, 1),
    expires: '2030-01-01T01:00:00.000Z',
    ...chosen,
  });
});

test('the proxy signs the browser in, keeps the cookies, and learns the credentials that pass', async () => {
  const app = createServer(({ url, headers }, response) => {
    response.setHeader('set-cookie', [
      'session=s3ss10n-0123456789abcdef; HttpOnly; Path=/',
      'csrf=readable; Max-Age=999999; Path=/',
    ]);
    if (url === '/old') return void response.writeHead(302, { location: `http://${headers.host}/new` }).end();
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ headers, access_token: 'g1ven-0123456789abcdef' }));
  }).listen(0, 'localhost');
  await once(app, 'listening');
  const [url, secrets, proxy] = [
    `http://localhost:${(app.address() as any).port}`,
    new Secrets(() => false),
    await BrowserProxy.start(),
  ];
  try {
    expect((await fetch(proxy.url)).status).toBe(503);
    proxy.leadTo({ url, signIn: { headers: { 'X-User': 'ann' } }, secrets, onRequest: async () => {} });
    const moved = await fetch(`${proxy.url}/old`, { redirect: 'manual' });
    expect([moved.headers.get('location'), moved.headers.getSetCookie()]).toEqual([
      `${proxy.url}/new`,
      ['csrf=readable; Path=/'],
    ]);

    const headers = {
      origin: proxy.url,
      cookie: 'theme=dark; session=other',
      authorization: 'Bearer b3arer-0123456789abcdef',
    };
    const answer = await fetch(proxy.url, { method: 'POST', headers, body: '{"apiKey":"typ3d-0123456789abcdef"}' });
    expect(((await answer.json()) as any).headers).toMatchObject({
      'x-user': 'ann',
      origin: url,
      cookie: 'session=s3ss10n-0123456789abcdef; csrf=readable; theme=dark',
    });
    const stored = ['s3ss10n', 'b3arer', 'typ3d', 'g1ven', 'oth3r'].map((start) => `${start}-0123456789abcdef`);
    expect(secrets.redact(stored)).toEqual([...Array(4).fill('[redacted]'), stored[4]]);
  } finally {
    proxy.close();
    app.close();
  }
});
