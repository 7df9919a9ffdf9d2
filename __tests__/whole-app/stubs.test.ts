import { setTimeout as sleep } from 'node:timers/promises';
import axios from 'axios';
import nock from 'nock';
import * as undici from 'undici';
import { paid, PAY, payments, playCode, post } from './support';

nock.restore();
payments();

const NAMED = /sent POST pay.example.test\/refunds, and .*(stub|mock).* answered it in place of the service's store/;
const refund = (amount = 40) => post('/refunds', { amount }).catch(() => '');
const byAxios = () => axios.post(`${PAY}/refunds`, { amount: 40 }, { proxy: false }).then(() => '');
const stub = async () => Response.json({});
const real = fetch;
const byUndici = (dispatcher?: undici.Dispatcher) =>
  undici
    .request(`${PAY}/refunds`, { method: 'POST', body: '{"amount":40}', dispatcher })
    .then(({ body }) => body.text(), String);

function mockAgent(isAnswering = true) {
  const agent = new undici.MockAgent();
  if (isAnswering) agent.get(PAY).intercept({ method: 'POST', path: '/refunds' }).reply(200, {});
  return agent;
}

afterEach(() => {
  jest.restoreAllMocks();
  nock.cleanAll();
  nock.restore();
  globalThis.fetch = real;
});

function answerByNock() {
  nock.activate();
  nock(PAY).post('/refunds').reply(200, {});
}

test.each<[string, () => unknown, () => unknown]>([
  ['an assigned function', () => (globalThis.fetch = stub), () => refund()],
  ['a spy', () => jest.spyOn(globalThis, 'fetch').mockImplementation(stub), () => refund()],
  ['a spy that rejects', () => jest.spyOn(globalThis, 'fetch').mockRejectedValue(new Error()), () => refund()],
  [
    'a spy that is made in the run',
    () => {},
    () => jest.spyOn(globalThis, 'fetch').mockImplementation(stub) && refund(),
  ],
  ['a slow stub that nobody awaits', () => (globalThis.fetch = () => sleep(30).then(stub)), () => void refund()],
  ['nock', answerByNock, () => refund()],
  ['nock, under axios', answerByNock, byAxios],
  [
    "nock's error, under axios",
    () => (nock.activate(), nock(PAY).post('/refunds').replyWithError('down')),
    () => byAxios().catch(() => ''),
  ],
  ['nock, with no match', () => (nock.activate(), nock(PAY).get('/').reply(200)), () => byAxios().catch(() => '')],
  [
    'a slow nock that nobody awaits',
    () => (nock.activate(), nock(PAY).post('/refunds').delay(100).reply(200)),
    () => (void byAxios(), sleep(30)),
  ],
  ['a MockAgent', () => {}, () => byUndici(mockAgent())],
  [
    'a MockAgent that lets nothing out',
    () => {},
    () => {
      const agent = mockAgent(false);
      agent.disableNetConnect();
      return byUndici(agent);
    },
  ],
])('a write that is swallowed by %s fails the run', async (_, setUp, app) => {
  setUp();
  expect((await playCode(app, { expect: { changes: {} } })).text).toMatch(NAMED);
});

test('a write that reaches the store does not hide one that is swallowed beside it', async () => {
  globalThis.fetch = (url, init) => (`${init?.body}`.includes('4000') ? sleep(50).then(stub) : real(url, init));
  expect((await playCode(() => Promise.all([refund(40), refund(4000)]))).text).toMatch(NAMED);
});

test.each<[string, () => unknown, () => Promise<unknown>]>([
  ['a spy', () => jest.spyOn(globalThis, 'fetch'), refund],
  [
    'a slow wrapper',
    () => (globalThis.fetch = (...request) => sleep(5).then(() => real(new Request(...request)))),
    refund,
  ],
  ['nock', () => nock.activate(), refund],
  ['nock, under axios', () => nock.activate(), byAxios],
  ['a MockAgent', () => {}, () => byUndici(mockAgent(false))],
])('%s may pass writes on, in overlapping runs', async (_, setUp, send) => {
  setUp();
  const app = () => Promise.all([send(), send()]).then(() => '');
  expect((await playCode(app, { runs: 3, expect: { changes: paid(40, 40) } })).text).toBe('');
});

test.each([false, true])(
  'a request that loses its connection to the store is not swallowed, with nock: %s',
  async (hasNock) => {
    if (hasNock) nock.activate();
    const spec = { faults: [{ store: 'pay', afterWrite: true, stallMs: 5000 }], expect: { changes: paid(40) } };
    const app = () =>
      axios.post(`${PAY}/refunds`, { amount: 40 }, { proxy: false, timeout: 200 }).then(
        () => '',
        () => '',
      );
    expect((await playCode(app, spec)).text).toBe('');
  },
);
