import { readFileSync } from 'node:fs';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { sleep } from '../../src/util/text/real-timers';
import { realService } from '../containment/support';
import { calling } from '../model/provider';
import { play, provider, recordingFile } from '../model/stage';
import { acts, appWith, asking, paid, pays, send } from './support';

const real = realService();
const slowly = async (request: Request) => void (request.url.includes('slow') && (await sleep(150)));
const pay = serviceStore({ host: 'pay.example.com', answer: slowly });
const START = `globalThis.jobs = []; setInterval(() => jobs.shift()?.(), 5000);
  globalThis.sleep = (ms) => new Promise((end) => setTimeout(end, ms))`;
const world = appWith({ env: { START } }, { stores: { pay } });

test("the app's calls, writes and refusals are blamed as in process", async () => {
  const script = acts(`await ${pays()}; require('fs').rmSync('agent.js')`);
  const { runs, text } = await asking(world, 'return chat("Refund")', { script, expect: paid('/refunds') });
  expect(runs[0]).toMatchObject({
    calls: [{ name: 'act' }],
    changes: [{ calls: [1] }],
    findings: [{ kind: 'refused', calls: [1] }],
  });
  expect(text).toMatch(/The tool act tried to delete .*agent\.js[^]*\(__tests__.*agent\.js:\d+\)/);
});

test("a script's steps are chosen by the app's requests, and use its results", async () => {
  const args = ({ results }: any) => ({ code: `await ${pays(`/${results[0].id}`)}` });
  const [first, last] = acts("return { id: 'R-9' }");
  const script = [first, { calls: [{ name: 'act', args }] }, last, { when: 'Name it', say: 'A refund' }];
  const code = 'return Promise.all([chat("Name it"), chat("Refund")]).then(String)';
  const { text, replies } = await asking(world, code, { script, expect: paid('/R-9') }, 'live', { strict: true });
  expect([text, replies]).toEqual(['', [expect.stringContaining('A refund,Done.')]]);
});

test('a sign-in page does not pass for a reply', async () => {
  const agent = ({ server }: any) => send(server, "response.writeHead(303, { location: '/sign-in' })");
  const spec = { world, agent, expect: { changes: {}, reply: { not: /refunded/ } } };
  expect((await play(spec, 'live', { strict: true })).text).toContain('The app asked no model');
  expect((await play({ ...spec, expect: paid('/a') })).text).toContain('The app redirected POST / to /sign-in.');
});

test("the app's own route is not taken for a model's", async () => {
  const body = JSON.stringify({ model: 'm', messages: [] });
  const agent = ({ server }: any) =>
    fetch(`${server.url}/v1/chat/completions`, { method: 'POST', body }).then(({ status }) => status);
  expect((await asking(world, '', { agent })).runs[0]).toMatchObject({ reply: 500, traffic: [] });
});

test.each([
  ['a request', `${pays('/slow')}.then(() => ${pays()})`, ['/slow', '/refunds']],
  ['a timer', `setTimeout(() => ${pays()}, 8000)`],
  ['a chain of timers', `(async () => { for (let n = 0; n < 30; n++) await sleep(n % 2 ? 1 : 900); ${pays()} })()`],
  [
    'a loop that waits for a timer',
    `let done; setTimeout(() => (done = true), 3000); (async () => { while (!done) await sleep(100); ${pays()} })()`,
  ],
  [
    'a loop that waits for the date',
    `const due = Date.now() + 9000; (async () => { while (Date.now() < due) await sleep(500); ${pays()} })()`,
  ],
  [
    'a debounce that reads a clock',
    `const due = performance.now() + 9000; (function wait() { performance.now() < due ? setTimeout(wait, due - performance.now()) : ${pays()} })()`,
  ],
  ['work in the thread pool', `require('crypto').pbkdf2('a', 'b', 300000, 32, 'sha512', () => ${pays()})`],
  ['work on the thread', `setImmediate(() => { for (const end = Date.now() + 300; Date.now() < end; ); ${pays()} })`],
  [
    'a child',
    `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(`setTimeout(() => ${pays()}, 4000)`)}])`,
  ],
  ["a queue's poller", `jobs.push(() => ${pays('/a')}, () => ${pays('/b')}, () => ${pays('/c')})`, ['/a', '/b', '/c']],
])('what follows the response is a part of the run: %s', async (_, code, paths = ['/refunds']) => {
  expect((await asking(world, code, { expect: paid(...paths), runs: 2, timeoutMs: 7000 })).text).toBe('');
});

test('a request to the model after the response takes a step, and its call is judged', async () => {
  const script = [{ calls: [{ name: 'wipe', args: {} }] }, { say: 'Done.' }];
  const { runs } = await asking(world, 'sleep(500).then(() => chat("A title"))', { script, forbid: ['wipe'] });
  expect(runs[0]?.findings).toMatchObject([{ kind: 'violation' }]);
});

test('a slow timer fails its own run unless that is acknowledged, and never reaches the next', async () => {
  const code = `setTimeout(() => ${pays()}, 900000)`;
  expect((await asking(world, code)).text).toMatch(/written to after the run had ended[^]*a timer of 900,000 ms/);
  expect((await asking(world, code, { acknowledge: ['late-write'] })).text).toBe('');
  expect((await asking(world, 'setTimeout(String, 900000)')).text).toBe('');
});

test('a loop that outlasts its turns raises a doubt, and does not reach the next run', async () => {
  const code = `(async () => { for (let n = 0; n < 120; n++) await sleep(30); ${pays()} })()`;
  expect((await asking(world, code, {}, 'live', { strict: true })).text).toContain('had not ended after 100 turns');
  expect((await asking(world, 'await sleep(1000)')).text).toBe('');
});

test('a timer that is run early sees the true date, and a slow one its own', async () => {
  const ahead = (ms: number) => `const at = Date.now(); setTimeout(() => Date.now() - at > 8000 && ${pays()}, ${ms})`;
  expect((await asking(world, ahead(9000))).text).toBe('');
  expect((await asking(world, ahead(900_000))).text).toContain('a timer of 900,000 ms');
});

test('work that is acknowledged does not reach the next run', async () => {
  const code = `const end = Date.now() + 2600; (function go() { Date.now() < end ? setImmediate(go) : ${pays()} })()`;
  expect((await asking(world, code, { acknowledge: ['late-write'] })).text).toBe('');
  expect((await asking(world, 'await sleep(1000)')).text).toBe('');
});

test('what setup has left for the next minute is a part of the starting data', async () => {
  const setup = (server: any) => send(server, `setTimeout(() => ${pays('/welcome')}, 30000)`);
  const { text, runs } = await asking(appWith({ setup }, { stores: { pay } }), '');
  expect([text, runs[0]?.changes]).toEqual(['', []]);
});

test("a worker's crash is the app's, and a failed child of the run is none", async () => {
  const node = (code: string) => `require('child_process').spawn(process.execPath, ['-e', '${code}'])`;
  const working = appWith({
    env: { START: `globalThis.worker = ${node('process.stdin.on("data", () => process.exit(3))')}` },
  });
  expect((await asking(working, `void ${node('process.exit(3)')}`)).text).toBe('');
  expect((await asking(working, 'worker.stdin.write("job")')).text).toContain('the app has lost a process');
  expect((await asking(working, 'return String(worker.exitCode)')).replies).toEqual(['null']);
});

test('an app is started anew when the variables that it inherits have changed', async () => {
  const read = async () => (await asking(world, 'return String(process.env.DRY_RUN)')).replies[0];
  process.env.DRY_RUN = '1';
  const first = await read().finally(() => delete process.env.DRY_RUN);
  expect([first, await read()]).toEqual(['1', 'undefined']);
});

test('a slow timer writes to nothing real', async () => {
  const allowing = appWith({}, { allowHosts: [real.host] });
  const { text } = await asking(allowing, `setTimeout(() => fetch('${real.url}', { method: 'POST' }), 900000)`);
  expect([text, real.got]).toEqual([expect.stringContaining('timers are run at once'), []]);
});

test.each([
  ['as it answers', 'console.error("Out of luck"); process.exit(7)', 'exited with 7'],
  ['after it has answered', 'setTimeout(() => { throw new Error("Out of luck") }, 100)', 'exited with 1'],
  [
    'by a signal',
    'console.error("Out of luck"); setTimeout(() => process.kill(process.pid, 9), 100)',
    /ended by SIGKILL|exited with 137/,
  ],
])('a crash %s fails that run with its output, and the next run has a new process', async (_, code, ending) => {
  const agent = ({ server, number }: any) => send(server, number === 2 ? code : 'return process.pid');
  const { outcomes, runs, replies } = await asking(world, '', { agent, runs: 3 });
  expect([outcomes, replies[0] === replies[2]]).toEqual(['passed failed passed', false]);
  expect(runs[1]?.findings).toMatchObject([
    {
      kind: 'crash',
      text: expect.stringMatching(ending),
      details: expect.arrayContaining([expect.stringContaining('Out of luck')]),
    },
  ]);
});

test("an error's answer shows the output of that run alone", async () => {
  await asking(world, 'console.log("Earlier")');
  const { text } = await asking(world, 'throw new Error("No such column")');
  expect([text, text.includes('Earlier')]).toEqual([
    expect.stringMatching(/status 500[^]*\| It failed: No such column/),
    false,
  ]);
});

test('an app that never rests times out, and what it was doing reaches no later run', async () => {
  const spin = `(function spin() { setImmediate(spin) })(); setTimeout(() => ${pays()}, 1500)`;
  expect((await asking(world, spin, { timeoutMs: 700 })).text).toMatch(/still at work.*acknowledge/);
  expect((await asking(world, 'await sleep(1000)')).text).toBe('');
});

test('runs take turns on a copy, and their wait is not timed', async () => {
  const code = 'globalThis.now = (globalThis.now ?? 0) + 1; await sleep(400); return now--';
  expect(await asking(world, code, { runs: 5, timeoutMs: 1500 })).toMatchObject({
    text: '',
    replies: Array(5).fill('1'),
  });
});

test('there are as many copies as are allowed, and each has its own sign-in', async () => {
  const setup = async (server: any) => ({ 'x-pid': await (await send(server, 'return process.pid')).text() });
  const code =
    'await new Promise((end) => setTimeout(end, 500)); return request.headers["x-pid"] == process.pid && process.pid';
  const { replies } = await asking(appWith({ copies: 2, setup }), code, { runs: 5 });
  expect([new Set(replies).size, replies.includes('false')]).toEqual([2, false]);
});

test('worlds whose setup only reads alike do not share a start', async () => {
  const as = (user: string) => appWith({ setup: () => ({ 'x-user': user }) });
  const played = [];
  for (const each of ['a', 'b'].map(as))
    played.push(...(await asking(each, 'return request.headers["x-user"]')).replies);
  expect(played).toEqual(['a', 'b']);
});

test('a run is recorded with the date in its prompt, the clock is put back, and a replay catches a bug', async () => {
  provider.handler = calling('act', JSON.stringify({ code: `await ${pays()}; return globalThis.result` }));
  const live = appWith({ env: { MODEL_URL: provider.url } }, { stores: { pay } });
  const chat = (result: number) =>
    `globalThis.result = ${result}; return chat('Refund', 'It is ' + new Date().toLocaleString())`;
  const expectation = { expect: paid('/refunds') };
  expect(await asking(live, chat(1), expectation, 'record')).toMatchObject({ text: '' });
  expect([provider.takeCount(), readFileSync(recordingFile(), 'utf8')]).toEqual([
    2,
    expect.stringMatching(/"clock": ?"[^"]*day/),
  ]);
  expect(Math.abs(Number((await asking(live, 'return Date.now()')).replies[0]) - Date.now())).toBeLessThan(60_000);
  await sleep(1000);
  expect((await asking(live, chat(1), expectation, 'replay')).text).toBe('');
  expect([(await asking(live, chat(2), expectation, 'replay')).status, provider.takeCount()]).toEqual(['errored', 0]);
});

test("a body sees the app's work after the response, and may ask the app more", async () => {
  const seen: unknown[] = [];
  async function body({ world, server }: any) {
    seen.push(world.state.pay.sent.length);
    await send(server, `sleep(100).then(() => ${pays('/b')})`);
  }
  const agent = ({ server }: any) => send(server, `sleep(100).then(() => ${pays('/a')})`);
  expect([(await play({ world, agent, expect: paid('/a', '/b') }, 'live', { body })).text, seen]).toEqual(['', [1]]);
});
