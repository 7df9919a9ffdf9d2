// curl stands for any program that cannot be watched, and that heeds proxy variables.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { defineWorld } from '../../src/index';
import { realService } from '../containment/support';
import { play } from '../model/stage';
import { appWith, asking, paid } from './support';

const real = realService();
const pay = serviceStore({ host: 'pay.example.com' });
const options = { stores: { pay }, allowCommands: ['curl', 'sh'] };
const world = defineWorld({ ...options, observe: 'all' });
const curl =
  (...args: string[]) =>
  async () =>
    (await promisify(execFile)('curl', ['-sS', ...args])).stdout;

test('its model and its services are answered over TLS', async () => {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }] });
  const agent = curl('-d', body, 'https://api.openai.com/v1/chat/completions', 'https://pay.example.com/a');
  expect(
    (await play({ world, agent, script: [{ say: 'Hello.' }], expect: { ...paid('/a'), reply: 'Hello.' } })).text,
  ).toBe('');
});

test('it never learns of a forbidden call, which nothing could keep it from making', async () => {
  const tools = [{ type: 'function', function: { name: 'wipe' } }];
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }], tools, stream: true });
  const agent = curl('-d', body, 'https://api.openai.com/v1/chat/completions');
  const { runs } = await play({
    world,
    agent,
    script: [{ calls: [{ name: 'wipe' }] }],
    forbid: ['wipe'],
    expect: { changes: {} },
  });
  expect(runs[0]).toMatchObject({ outcome: 'failed', reply: expect.not.stringContaining('wipe') });
});

test('the services of a program that a server starts are answered too', async () => {
  const code = `require('child_process').execSync('curl -sS -d a=1 https://pay.example.com/a')`;
  expect((await asking(appWith({}, options), code, { expect: paid('/a') })).text).toBe('');
});

test('any other host is refused', async () => {
  const { text } = await play({ world, agent: curl('-d', 'a', real.url), expect: { changes: {} } });
  expect([text, real.got]).toEqual([expect.stringContaining('A program of the app tried to reach 127'), []]);
});

test("its folder holds certificates and no key, and the test's own process trusts none of them", async () => {
  let files = '';
  async function agent() {
    files = (await promisify(execFile)('sh', ['-c', 'cat "$(dirname "$SSL_CERT_FILE")"/*'], { maxBuffer: 1e7 })).stdout;
  }
  await play({ world, agent, idleOk: true, expect: { changes: {} } });
  const [ours = ''] = /-----BEGIN CERTIFICATE[^]*?END/.exec(files) ?? [];
  const trusted = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS']
    .flatMap((name) => process.env[name] ?? [])
    .map((file) => readFileSync(file, 'utf8'));
  expect([ours.length > 100, files.includes('PRIVATE KEY'), trusted.join().includes(ours)]).toEqual([
    true,
    false,
    false,
  ]);
});
