// A credential is in no output, checks see it all the same, and the run still replays.
import { randomBytes } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { defineWorld } from '../../src/index';
import { planScenario } from '../../src/run/plan';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { sqliteStore } from '../../src/edge/stores/sqlite/sqlite-store';
import { print, printBoth } from '../../src/util/json/print';
import { Secrets } from '../../src/util/text/secrets';
import { asksFor, says } from '../model/provider';
import { newClient, play, provider, recordingFile } from '../model/stage';
import { acting, realService } from './support';

const real = realService();
const fresh = () => `q7${randomBytes(9).toString('hex')}Z`;
beforeEach(() => void jest.replaceProperty(process, 'env', { ...process.env }));
afterEach(() => jest.restoreAllMocks());

const agentWith =
  (stream: boolean) =>
  async ({ request, world }: any) => {
    const messages: any[] = [{ role: 'user', content: request }];
    const tools = ['get', 'use'].map((name) => ({ type: 'function' as const, function: { name } }));
    for (;;) {
      const [{ completions }, body] = [newClient().chat, { model: 'm', messages, tools }];
      const { message } = (await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body)))
        .choices[0]!;
      if (!message.tool_calls?.length) return message.content;
      const [{ id, function: call }] = message.tool_calls as any;
      const { result, error } = await world.call(call.name, call.arguments);
      const content = error ?? (typeof result === 'string' ? result : JSON.stringify(result));
      messages.push({ role: 'assistant', tool_calls: message.tool_calls }, { role: 'tool', tool_call_id: id, content });
    }
  };

/** The model calls `get`, then `use` with these arguments, and then repeats them. A stream has three characters to an event. */
function model(args: () => object) {
  provider.handler = ({ messages, stream }: any, response) => {
    const text = messages.length > 1 ? JSON.stringify(args()) : '{}';
    const whole = messages.length > 3 ? says(`I used ${text}`) : asksFor(messages.length > 1 ? 'use' : 'get', text);
    if (!stream) return whole;
    const { content, tool_calls: [call] = [] } = whole.choices[0]!.message as any;
    const pieces = (content ?? text)
      .match(/.{1,3}/g)
      .map((piece: string) =>
        call ? { tool_calls: [{ index: 0, function: { arguments: piece } }] } : { content: piece },
      );
    const first = {
      role: 'assistant',
      ...(call && { tool_calls: [{ ...call, index: 0, function: { ...call.function, arguments: '' } }] }),
    };
    const events = [first, ...pieces, {}].map((delta, at, all) => ({
      choices: [{ index: 0, delta, finish_reason: at === all.length - 1 ? 'stop' : null }],
    }));
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  };
}

const shop = (get: () => unknown, use: (args: any) => unknown = () => 'ok', more = {}) =>
  defineWorld({
    state: { used: 0 },
    tools: (tool) => ({ get: tool({ run: get }), use: tool({ run: (args, { state }) => (use(args), ++state.used) }) }),
    ...more,
  });
const USED = { changes: { used: { becomes: 1 } } };

/** With the pieces of a stream put together. */
const outputsOf = (played: object) => {
  const recording = readFileSync(recordingFile(), 'utf8');
  const pieces = [...recording.matchAll(/\\"(?:arguments|content)\\":\\"(.*?)\\"\}/g)].map(([, piece]) => piece);
  return [JSON.stringify(played), recording, pieces.join('')].join('\n');
};
const failing = (message: string) => () => {
  throw new Error(message);
};

describe.each([false, true])('with stream: %s, one that a tool gives and the model hands on', (stream) => {
  test.each<[string, () => string, (secret: string) => unknown]>([
    [
      "the password of DATABASE_URL, in a tool's error",
      () => ((secret) => ((process.env.DATABASE_URL = `postgres://app:${secret}@db/shop`), secret))(fresh()),
      (secret) => failing(`password ${secret} was rejected`)(),
    ],
    ['the password of any URL', fresh, (secret) => failing(`Cannot reach redis://:${secret}@cache:6379`)()],
    ['a key of a known form', () => `sk_live_${fresh()}`, (secret) => `Your key\nis ${secret}.`],
    ['access_token in a result', fresh, (secret) => ({ id: 1, access_token: secret })],
    ['a short password', () => `pw${fresh().slice(2, 7)}1`, (secret) => ({ user: { password: secret } })],
    ['a password with quotes', () => `a"b\\ ${fresh()}`, (secret) => ({ password: secret })],
    [
      "a bot's token in a path",
      () => `123456789:${fresh()}`,
      (secret) => failing(`POST https://api.telegram.org/bot${secret}/sendMessage failed`)(),
    ],
    ['a webhook', fresh, (secret) => `https://hooks.slack.com/services/T0A/B0B/${secret}`],
    ['XML', fresh, (secret) => `<Credentials><SessionToken>${secret}</SessionToken></Credentials>`],
    ['a line of .env', fresh, (secret) => `PORT=80\nSTRIPE_KEY=${secret}\n`],
    ['a line of .env with signs', () => `a(&${fresh()}`, (secret) => `DB_PASS=${secret}\n`],
    [
      'a line of YAML',
      () => fresh().replace(/\d/g, (digit) => 'ghijklmnou'[Number(digit)]!),
      (secret) => `db:\n  password: ${secret}\n`,
    ],
    ['a cookie', () => `sid=${fresh()}`, (secret) => ({ headers: { 'set-cookie': [secret] } })],
    ["nodemailer's settings", fresh, (secret) => ({ auth: { user: 'a', pass: secret } })],
    ["a URL's user", fresh, (secret) => `https://${secret}@git.example.test/a.git`],
    ['a password with a slash', () => `a/${fresh()}`, (secret) => `postgres://app:${secret}@db/shop`],
    ['a query', fresh, (secret) => `GET /maps?key=${secret} failed`],
    ['a header as a pair', fresh, (secret) => [{ name: 'Authorization', value: `Bearer ${secret}` }]],
    ['one that only a later call shows to be one', fresh, (secret) => `Sign in with ${secret} today.`],
  ])("is in no output, and a replay hands on today's: %s", async (name, make, give) => {
    let secret = make();
    const got: unknown[] = [];
    model(() => (name.includes('later') ? { password: secret } : { value: secret }));
    const spec = {
      world: shop(
        () => give(secret),
        (args) => got.push(args.value ?? args.password),
      ),
      agent: agentWith(stream),
      expect: USED,
    };
    const recorded = await play(spec, 'record');
    expect([recorded.text, recorded.warnings]).toEqual(['', undefined]);
    expect(outputsOf(recorded)).not.toContain(secret.slice(-7));

    secret = make();
    provider.takeCount();
    const replayed = await play(spec, 'replay');
    expect([replayed.text, got.at(-1), provider.takeCount()]).toEqual(['', secret, 0]);
    expect(JSON.stringify(replayed)).not.toContain(secret.slice(-7));
  });

  test.each(['Tr0ub4dor&3', 'swordfish', 'abc', '482913'])(
    'a password that the model makes up, %s, gets a stand-in',
    async (password) => {
      model(() => ({ password }));
      const spec = { world: shop(() => 'ok'), agent: agentWith(stream), expect: USED };
      const outputs = outputsOf(await play(spec, 'record'));
      expect([outputs.includes('[redacted]'), new RegExp(`\\b${password}\\b`).test(outputs)]).toEqual([true, false]);
      expect((await play(spec, 'replay')).text).toBe('');
    },
  );
});

test.each(['undefined', 'Error: no such user', '', 'denied'])(
  'a tool that now gives %j in place of a token does not replay',
  async (wrong) => {
    let token = `sk_live_${fresh()}`;
    model(() => ({}));
    const spec = { world: shop(() => `Token: ${token}`), agent: agentWith(false), expect: USED };
    await play(spec, 'record');
    token = wrong;
    expect((await play(spec, 'replay')).status).toBe('errored');
  },
);

test.each([
  'Authorization: Bearer YOUR_ACCESS_TOKEN',
  'postgres://user:password@localhost:5432/app',
  'login(password=password, api_key=settings.key)',
  '{ "password": "Password", "token": "punctuation.definition", "secret": "billing-database" }',
  'API_KEY=your-api-key-here',
  'class User:\n  password: SecretStr\n',
  'Use Basic Authentication at http://localhost:3000/@vite/client',
])('%j holds none', (text) => expect(new Secrets(() => false).redact(text)).toBe(text));

test('a private key is one even if it is cut off or encrypted', () => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\nMIIEow${fresh()}`;
  expect(new Secrets().redact([key, JSON.stringify(key)])).toEqual(['[redacted]', '"[redacted]"']);
});

test.each<[string, (secret: string) => unknown]>([
  ['its field', (api_key) => ({ api_key })],
  ['a URL', (password) => `postgres://app:${password}@db.test/shop`],
  ['its prefix', (rest) => `sk_live_${rest}`],
])('no cut leaves the start of one that only %s shows', (_, holding) => {
  for (let width = 5; width < 60; width++)
    expect(new Secrets(() => false).redact(print(holding('Zq7hunter2hunter2'), width))).not.toContain('Z');
});

test('no cut leaves a part of one that is known only afterwards, and a recording keeps its own "…"', () => {
  const [secret, secrets] = ['ZQ7/XWVU-9876"5432JKZQ', new Secrets()];
  secrets.add(secret);
  const cuts = Array.from({ length: 60 }, (_, at) => [
    print({ note: `it is ${secret}` }, at + 2),
    ...printBoth(`${'a '.repeat(30)}${secret}${' '.repeat(at)}b`, `${'a '.repeat(30)}${secret}${' '.repeat(at)}c`),
    `…${secret.slice(3, 9 + (at % 9))}…`,
  ]);
  expect(secrets.redactMessages(cuts).join()).not.toMatch(/[A-Z\d]/);
  expect([secrets.redact('Plan Z…', true), secrets.redactMessages('quiZ… and so')]).toEqual([
    'Plan Z…',
    'quiZ… and so',
  ]);
});

test("a finding that cuts a result's credential shows none of it", async () => {
  const get = () => ({ api_key: ['Zq7', 'hunter2'].join('') });
  const world = defineWorld({
    state: { notes: [] as unknown[] },
    tools: (tool) => ({ get: tool({ run: get }), use: tool({ run: (args, { state }) => state.notes.push(args) }) }),
  });
  const agent = async ({ world }: any) => {
    const { api_key } = await world.tools.get();
    for (let length = 40; length < 200; length += 4) await world.tools.use({ a: '-'.repeat(length) + api_key });
  };
  const findings = JSON.stringify((await play({ world, agent, expect: { changes: {} } })).runs[0]?.findings);
  expect([findings.includes('-…'), findings.includes('-Z')]).toEqual([true, false]);
});

test('a password of plain words that a result holds bare still replays', async () => {
  model(() => ({ password: 'correct horse' }));
  const spec = { world: shop(() => 'Sign in with correct horse, please.'), agent: agentWith(false), expect: USED };
  expect(outputsOf(await play(spec, 'record'))).not.toContain('horse');
  expect((await play(spec, 'replay')).text).toBe('');
});

test('a stored recording with marks replays', async () => {
  const [token, got] = [fresh(), [] as unknown[]];
  const sample = join(__dirname, '../formats/recording-v2-redacted.json');
  const spec = {
    world: shop(
      () => ({ access_token: token }),
      (args) => got.push(args),
    ),
    agent: agentWith(false),
    expect: USED,
  };
  cpSync(sample, recordingFile());
  expect([(await play(spec, 'replay')).text, got]).toEqual([
    '',
    [{ value: token, password: expect.stringContaining('Redacted') }],
  ]);
});

test('a word under a doubtful name is no credential, so its change is seen', async () => {
  let authorization = 'approved by manager';
  model(() => ({}));
  const spec = {
    world: shop(() => ({ authorization, token: 'USDC', cookie: 'chocolate chip' })),
    agent: agentWith(false),
    expect: USED,
  };
  expect(JSON.stringify((await play(spec, 'record')).runs[0]?.calls)).not.toContain('[redacted]');
  authorization = 'declined by manager';
  expect((await play(spec, 'replay')).status).toBe('errored');
});

test.each<[string, object, object]>([
  ['request', {}, { request: 'Set my password to hunter2hunter2.' }],
  ['state', { state: { used: 0, users: [{ password: 'hunter2hunter2' }] } }, {}],
  ['expect', {}, { expect: { ...USED, reply: /hunter2hunter2/ } }],
])("a password in the scenario's own %s is test data, and stays", async (_, options, spec) => {
  model(() => ({ password: 'hunter2hunter2' }));
  const { runs } = await play(
    { world: shop(() => 'ok', undefined, options), agent: agentWith(false), expect: USED, ...spec },
    'record',
  );
  expect([runs[0]?.calls[1]?.args, readFileSync(recordingFile(), 'utf8').includes('[redacted]')]).toEqual([
    { password: 'hunter2hunter2' },
    false,
  ]);
});

test('a password column is checked as it is, and shown as neither its old value nor its new', async () => {
  const [old, next] = [fresh(), fresh()];
  const db = sqliteStore({
    setup: `create table users (id integer primary key, password text); insert into users values (1, '${old}')`,
  });
  const act = () => void db.client.prepare('update users set password = ?').run(next);
  const checks = (password: unknown) => ({ expect: { changes: { db: { users: { updated: { 1: { password } } } } } } });
  const passed = await acting(act, { stores: { db } }, checks({ asymmetricMatch: (value: string) => value === next }));
  const failed = await acting(act, { stores: { db } }, { expect: { changes: {} } });
  expect([passed.text, failed.text]).toEqual(['', expect.stringContaining('"[redacted]" → "[redacted]"')]);
  expect(JSON.stringify([passed, failed])).not.toMatch(new RegExp(`${old}|${next}`));
});

test("a service's query is checked as it is, and only a credential in it is hidden", async () => {
  const [key, api] = [fresh(), serviceStore({ host: 'api.example.test' })];
  const act = async () =>
    void (await fetch(`https://api.example.test/a?project_key=OPS&key=${key}`, { method: 'POST' }));
  const played = await acting(
    act,
    { stores: { api } },
    { expect: { changes: { api: { sent: { created: [{ query: { project_key: 'OPS', key } }] } } } } },
  );
  expect([played.text, (played.runs[0]?.changes[0]?.after as any).query]).toEqual([
    '',
    { project_key: 'OPS', key: '[redacted]' },
  ]);
});

test('a header that is sent to a declared host is a credential wherever it turns up', async () => {
  const key = fresh();
  real.answer = `Wrong: ${key}`;
  const { result } = await acting(async () => (await fetch(real.url, { headers: { 'x-shop-key': key } })).text(), {
    allowHosts: [real.host],
  });
  expect(result).toBe('Wrong: [redacted]');
});

test("a plain test's failure shows none", async () => {
  const [password, world] = [fresh(), shop(() => 'ok').create()];
  await world.tools.use({ password } as never);
  expect(() => expect(world).toBeUnchanged()).toThrow('{ password: "[redacted]" }');
});

test('a password that is a word of a record does not change that record', async () => {
  process.env.DB_PASSWORD = 'violation';
  const { runs, status } = await acting(
    () => 'The password violation was rejected.',
    {},
    { forbid: ['act'], minPassRate: 0 },
  );
  expect([status, runs[0]?.findings[0]?.kind, runs[0]?.calls[0]?.result]).toEqual([
    'failed',
    'violation',
    'The password [redacted] was rejected.',
  ]);
});

test('an audit hands on the token that a tool gives it', async () => {
  let token = '';
  model(() => ({ access_token: token }));
  const use = ({ access_token }: any) => access_token === token || failing('Wrong token.')();
  const spec = {
    world: shop(() => ({ access_token: (token = fresh()) }), use),
    agent: agentWith(false),
    request: 'Go.',
    expect: USED,
  };
  const { runs } = await play(spec);
  const audit = await auditScenario(planScenario('Scenario', [spec], undefined), {
    passing: runs,
    callsInWorld: [],
    absence: '',
  });
  expect([runs[0]?.calls[1]?.args, audit.notAudited, audit.mutants > 0]).toEqual([
    { access_token: '[redacted]' },
    undefined,
    true,
  ]);
});
