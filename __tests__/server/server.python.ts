import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { postgresStore } from '../../src/edge/stores/postgres/postgres-store';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { defineWorld } from '../../src/index';
import { realService } from '../containment/support';
import { says } from '../model/provider';
import { play, provider, recordingFile } from '../model/stage';
import { Project, REPOSITORY, run } from '../support/project';
import { appWith, asking, paid, realFolder } from './support';

const real = realService();
const pay = serviceStore({ host: ['pay.example.com', 'api.stripe.com'] });
const UVICORN = 'uvicorn app:app --port $PORT --loop uvloop';
const world = appWith({ command: UVICORN }, { stores: { pay } });
const URL = '"https://pay.example.com/refunds"';

test.each([
  ['httpx', `httpx.post(${URL})`],
  ['httpx, with await', `await httpx.AsyncClient().post(${URL})`],
  ['requests', `import requests; requests.post(${URL})`],
  ['urllib', `import urllib.request as u; u.urlopen(${URL}, b"")`],
  ['urllib3', `import urllib3; urllib3.PoolManager().request("POST", ${URL})`],
  ['a client in native code', `import curl_cffi; curl_cffi.post(${URL}, verify=False)`],
  ['aiohttp', `import aiohttp\nasync with aiohttp.ClientSession() as s: await s.post(${URL})`],
  [
    "Stripe's client",
    `import stripe; stripe.enable_telemetry = False; stripe.StripeClient("sk_test_1").v1.refunds.create({"charge": "c"})`,
    '/v1/refunds',
  ],
])('under uvicorn with uvloop, a service answers %s', async (_, code, path = '/refunds') => {
  expect((await asking(world, code, { expect: paid(path) })).text).toBe('');
});

test.each([
  ['httpx', () => `await httpx.AsyncClient().post("${real.url}")`],
  ['a client in native code', () => `import curl_cffi; curl_cffi.post("${real.url}")`],
  [
    "asyncio's streams",
    () =>
      `_, out = await asyncio.open_connection("127.0.0.1", ${real.port}); out.write(b"POST / HTTP/1.0\\r\\n\\r\\n")`,
  ],
  [
    'the socket below the hooks',
    () =>
      `import _socket; s = _socket.socket(); s.connect(("127.0.0.1", ${real.port})); s.send(b"POST / HTTP/1.0\\r\\n\\r\\n")`,
  ],
])('any other host is refused to %s', async (_, code) => {
  expect([(await asking(world, code())).text, real.got]).toEqual([
    expect.stringContaining('The app tried to reach 127.0.0.1'),
    [],
  ]);
});

test.each([
  ['a background task', 'later.add_task(lambda: (time.sleep(8), pay()))'],
  [
    'a task that sleeps',
    'async def go():\n  for _ in range(20): await asyncio.sleep(2)\n  pay()\nasyncio.create_task(go())',
  ],
  ['a thread at work', 'threading.Thread(target=lambda: (sum(range(10**7)), pay())).start()'],
  ['a timer', 'threading.Timer(9, pay).start()'],
  ["the loop's timer", 'asyncio.get_running_loop().call_later(9, pay)'],
  ['a poller', 'jobs.append(pay)'],
  ['a scheduler', 'import sched\ns = sched.scheduler(); s.enter(9, 1, pay); threading.Thread(target=s.run).start()'],
  [
    'a loop that waits for the date',
    'from datetime import datetime, timedelta\ndue = datetime.now() + timedelta(seconds=9)\ndef go():\n  while datetime.now() < due: time.sleep(1)\n  pay()\nlater.add_task(go)',
  ],
  ["an event's wait", 'threading.Thread(target=lambda: threading.Event().wait(9) or pay()).start()'],
  [
    'a batch that is sent once its queue stays empty',
    'import queue\ndef go():\n  try: queue.Queue().get(timeout=9)\n  except queue.Empty: pay()\nthreading.Thread(target=go).start()',
  ],
  [
    'a timer that repeats',
    'class Twice(threading.Timer):\n  def run(self): self.finished.wait(9) or self.finished.wait(9) or pay()\nTwice(9, None).start()',
  ],
  [
    "asyncio's wait_for",
    'async def go():\n  try: await asyncio.wait_for(asyncio.Event().wait(), 9)\n  except TimeoutError: pay()\nasyncio.create_task(go())',
  ],
  [
    'a sleep within its time limit',
    'async def go():\n  await asyncio.wait_for(asyncio.sleep(8), 9)\n  pay()\nasyncio.create_task(go())',
  ],
  [
    'a wait that is ended, and a timer that is cancelled',
    'done, never = threading.Event(), threading.Timer(8, pay)\nthreading.Timer(7, done.set).start(); never.start()\nthreading.Thread(target=lambda: done.wait(9) and (never.cancel(), pay())).start()',
  ],
])('what follows the response is a part of the run: %s', async (_, code) => {
  expect((await asking(world, code, { expect: paid('/refunds'), runs: 2, timeoutMs: 7000 })).text).toBe('');
});

test('a slow timer that writes fails its run, and a crash shows the output', async () => {
  expect((await asking(world, 'threading.Timer(900, pay).start()')).text).toContain(
    'a timer of 900,000 ms (/request.py:2)',
  );
  expect((await asking(world, 'print("Out of luck"); os._exit(4)')).text).toMatch(
    /the app exited with 4[^]*Out of luck/,
  );
});

test("the output of a request that fails ends with its error, less packages' frames", async () => {
  const { text } = await asking(world, 'httpx.get("nowhere")');
  expect(text).toMatch(/File "\/request.py"[^]*UnsupportedProtocol/);
  expect(text).not.toContain('site-packages');
});

test.each(['', ', env=os.environ'])('a service answers after subprocess.run(["ls"]%s)', async (more) => {
  const listing = appWith({ command: UVICORN }, { stores: { pay }, allowCommands: ['ls'] });
  const code = `import subprocess; subprocess.run(["ls"]${more}); pay()`;
  expect((await asking(listing, code, { expect: paid('/refunds'), runs: 2 })).text).toBe('');
});

test("a crash is seen below uvicorn's reloader", async () => {
  const reloading = appWith({ command: `${UVICORN} --reload` });
  expect((await asking(reloading, 'threading.Timer(1, lambda: os._exit(3)).start()')).text).toContain('lost a process');
  expect((await asking(reloading, 'return 1')).text).toBe('');
});

test("psycopg's pipeline leaves no transaction open", async () => {
  const db = postgresStore({ setup: 'create table notes (id int primary key)', env: 'NOTES_URL' });
  const code = `import psycopg
kept = psycopg.__dict__.setdefault("kept", None) or psycopg.connect(os.environ["NOTES_URL"], autocommit=True)
psycopg.kept = kept
with kept.pipeline(): kept.execute("insert into notes values (1) returning id").fetchall()
kept.cursor().executemany("insert into notes values (%s)", [[2]])`;
  const changes = { db: { notes: { created: [{ id: 1 }, { id: 2 }] } } };
  const piped = appWith({ command: UVICORN }, { stores: { db } });
  expect((await asking(piped, code, { runs: 2, expect: { changes } })).text).toBe('');
});

test("gunicorn's forked workers are watched, and psycopg writes to the store", async () => {
  const db = postgresStore({ setup: 'create table notes (id int primary key)', env: 'NOTES_URL' });
  const forking = appWith(
    { command: 'gunicorn app:app -w 2 -k uvicorn.workers.UvicornWorker', env: { HOME: realFolder }, ready: '/docs' },
    { stores: { db, pay } },
  );
  const code = `import psycopg\ndef add():\n  time.sleep(9); psycopg.connect(os.environ["NOTES_URL"], autocommit=True).execute("insert into notes values (1)")\nlater.add_task(add)`;
  expect(
    (await asking(forking, code, { runs: 3, expect: { changes: { db: { notes: { created: [{ id: 1 }] } } } } })).text,
  ).toBe('');
});

test.each(['server', 'child'])("a %s's model is recorded with the date in its prompt, and replayed", async (kind) => {
  provider.handler = () => says('Hello.');
  const code = `import datetime, openai
answer = openai.OpenAI(base_url="${provider.url}", api_key="sk-none").chat.completions.create(model="m", messages=[{"role": "user", "content": f"It is {datetime.datetime.now():%A %d %B %Y, %H:%M:%S}."}])`;
  const child = {
    world: defineWorld({ observe: 'all' }),
    agent: async () => (await promisify(execFile)('python3', ['-c', `${code}\nprint(answer)`])).stdout,
  };
  const spec = { ...(kind === 'child' && child), expect: { reply: 'Hello.' } };
  expect((await asking(world, `${code}\nreturn answer`, spec, 'record')).text).toBe('');
  expect([provider.takeCount(), readFileSync(recordingFile(), 'utf8')]).toEqual([
    1,
    expect.stringMatching(/"clock": ?"[^"]*weekday/),
  ]);
  expect([(await asking(world, `${code}\nreturn answer`, spec, 'replay')).text, provider.takeCount()]).toEqual(['', 0]);
});

test("a child's model is scripted at the provider's own address", async () => {
  const code =
    'import anthropic; print(anthropic.Anthropic(api_key="none").messages.create(model="m", max_tokens=9, messages=[{"role": "user", "content": "Hi"}]))';
  const agent = async () =>
    (await promisify(execFile)('python3', ['-c', code], { env: { PATH: process.env.PATH, HTTPS_PROXY: real.url } }))
      .stdout;
  const { text } = await play({
    world: defineWorld({ observe: 'all' }),
    agent,
    script: [{ say: 'Hello.' }],
    expect: { reply: 'Hello.' },
  });
  expect([text, real.got]).toEqual(['', []]);
});

test('the example on FastAPI passes', async () => {
  const env = { AGENT_SCENARIOS_OUTPUT: new Project({}).path('report'), npm_config_update_notifier: 'false' };
  expect(await run('npm', ['run', 'example:python-server'], REPOSITORY, env)).toMatchObject({
    code: 0,
    output: expect.stringContaining('2/2 scenarios passed'),
  });
});
