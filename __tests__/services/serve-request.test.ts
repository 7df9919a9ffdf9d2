// The engine would load again for each mutant, and only stand-ins for it are used here.
jest.mock('../../src/core/world/engine', () => ({ worldInUse: { get: jest.fn() } }));

import { FaultSchedule } from '../../src/core/tools/fault-schedule';
import type { WireFault } from '../../src/core/tools/faults';
import { runningWorlds } from '../../src/core/world/current-world';
import { worldInUse } from '../../src/core/world/engine';
import { onlyRunWith, serveRequest } from '../../src/edge/stores/service/serve-request';
import { ServiceCopy, type Service } from '../../src/edge/stores/service/service-copy';
import { tag } from '../../src/util/realms';
import * as timers from '../../src/util/text/real-timers';
import { incoming, ORIGIN, useHostInMemory, wireFault, type Parts } from './support';

const host = useHostInMemory();
const origin = new URL(ORIGIN);

afterEach(() => {
  jest.mocked(worldInUse.get).mockReset();
  runningWorlds().clear();
});

const copyOf = (service: Partial<Service> = {}) =>
  new ServiceCopy(
    { reads: [], forwardReads: false, idempotencyKey: false, ...service },
    { sent: [] },
    { isBesideCall: () => false },
    async () => {},
  );

function worldWith({ hosts = ['pay.test'], faults = [] as WireFault[], copy = copyOf(), calls = [] as number[] } = {}) {
  const store = tag({}, 'own store', { hosts });
  const stores = new Map(Object.entries({ db: { store: {} }, pay: { store } }));
  return {
    blueprint: { stores, seed: 1, now: '2025-03-14' },
    data: { copyOf: jest.fn((wanted) => (wanted === store ? copy : undefined)), isReachable: true },
    secrets: { add: jest.fn(), learn: jest.fn() },
    faults: new FaultSchedule(faults),
    callsInProgress: () => calls.map((number) => ({ number })),
    noteSent: jest.fn(),
    scope: { emit: jest.fn() },
    fail: jest.fn(),
    copy,
  };
}

function enter(parts?: Parameters<typeof worldWith>[0]) {
  const world = worldWith(parts);
  jest.mocked(worldInUse.get).mockReturnValue(world as never);
  return world;
}

/** Gives what the app has got, which may grow after a stall. */
async function serve(line: string, parts?: Parts, spare?: ServiceCopy) {
  const got: { status?: number; headers?: string[]; text?: string; isLost?: true } = {};
  const req = incoming(line, parts);
  const outgoing = {
    req,
    writeHead(status: number, headers: string[]) {
      Object.assign(got, { status, headers });
      return { end: (bytes: Uint8Array) => (got.text = Buffer.from(bytes).toString()) };
    },
    destroy: () => (got.isLost = true),
  };
  await serveRequest(req, outgoing as never, origin, () => spare);
  return got;
}

describe('in a run', () => {
  test("a write goes to that run's copy, and its credentials are kept out of outputs", async () => {
    const { copy, secrets } = enter();
    const got = await serve('POST /a', { headers: { authorization: 'dummy' }, body: '[1]' });
    const sent = { method: 'POST', path: '/a', query: {}, body: [1] };
    expect([got.status, got.text, copy.takeWrites()[0]?.value]).toEqual([200, '{}', [sent]]);
    expect([secrets.add.mock.calls, secrets.learn.mock.calls]).toEqual([[['dummy']], [[sent]]]);
  });

  test.each([
    ['GET', '99', '3'],
    ['HEAD', '99', '99'],
    ['HEAD', undefined, '3'],
  ])(
    'the answer to %s, of the stated length %s, has the length %s and ends its connection',
    async (method, stated, length) => {
      const kept = { 'connection-id': '1', 'x-connection': '2' };
      const headers = {
        ...kept,
        connection: 'keep-alive',
        'transfer-encoding': 'chunked',
        ...(stated && { 'content-length': stated }),
      };
      enter({ copy: copyOf({ answer: () => new Response(Buffer.from('abc'), { headers }) }) });
      const expected = Object.entries({ ...kept, 'content-length': length, connection: 'close' }).flat();
      expect((await serve(`${method} /a`)).headers).toEqual(expected);
    },
  );

  test('a world that lacks the store is told to add it', async () => {
    enter({ hosts: ['mail.test'] });
    await expect(serve('GET /a')).rejects.toThrow('The service pay.test was used in a world that lacks its store.');
  });

  test('a request after the end is refused', async () => {
    const world = enter();
    world.data.isReachable = false;
    await expect(serve('POST /a')).rejects.toThrow('The service pay.test was used after its run had ended.');
    expect(world.copy.takeWrites()).toEqual([]);
    enter().data.copyOf.mockReturnValue(undefined);
    await expect(serve('POST /a')).rejects.toThrow('after its run had ended');
  });

  test('a run that ends during the answer refuses a write, and not a read', async () => {
    function enterAndEnd() {
      const world: { data: { isReachable: boolean } } = enter({
        copy: copyOf({ answer: () => Response.json((world.data.isReachable = false)) }),
      });
    }
    enterAndEnd();
    await expect(serve('POST /a')).rejects.toThrow('after its run had ended');
    enterAndEnd();
    expect((await serve('GET /a')).status).toBe(200);
  });
});

describe('a fault', () => {
  test.each<[Partial<WireFault>, number[], object, string]>([
    [
      {},
      [],
      { isLost: true },
      'Outside any call, by a fault, POST /a to pay lost its connection before it took effect.',
    ],
    [
      { status: 503, afterWrite: true },
      [2, 3],
      {
        status: 503,
        headers: expect.arrayContaining(['content-type', 'application/json']),
        text: '{"error":{"message":"The service could not answer."}}',
      },
      'During calls 2, 3, by a fault, POST /a to pay was answered with 503 after it had taken effect.',
    ],
  ])('of %j fails the request, fires, and is noted', async (parts, calls, got, text) => {
    const fault = wireFault(parts);
    const { copy, faults, noteSent, scope } = enter({ faults: [fault], calls });
    expect(await serve('POST /a')).toEqual(got);
    expect([copy.takeWrites().length, faults.describeUnfired()]).toEqual([fault.afterWrite ? 1 : 0, []]);
    expect(noteSent.mock.calls).toEqual([[{ calls, wireFault: fault }]]);
    expect(scope.emit.mock.calls).toEqual([[{ kind: 'note', text }]]);
  });

  test('after the write does not fire if the service refuses the write', async () => {
    const copy = copyOf({ answer: () => new Response(null, { status: 402 }) });
    const { faults } = enter({ faults: [wireFault({ afterWrite: true })], copy });
    expect([(await serve('POST /a')).status, faults.describeUnfired().length]).toEqual([402, 1]);
  });

  describe('that stalls', () => {
    async function stall(stallMs: number) {
      const start = jest.spyOn(timers, 'setTimeout').mockReturnValue('timer' as never);
      const clear = jest.spyOn(timers, 'clearTimeout').mockReturnValue();
      const { copy } = enter({ faults: [wireFault({ stallMs, status: 503 })] });
      return { got: await serve('POST /a'), started: start.mock.calls, cleared: clear.mock.calls, copy };
    }

    test('fails the request when its time is up', async () => {
      const { got, started } = await stall(50);
      expect([got, started]).toEqual([{}, [[expect.any(Function), 50]]]);
      started[0]?.[0]();
      expect(got.status).toBe(503);
    });

    test.each([
      [50, 'timer'],
      [Infinity, undefined],
    ])('for %d ms loses the connection as the run ends', async (stallMs, timer) => {
      const { got, cleared, copy } = await stall(stallMs);
      copy.close();
      expect([got, cleared]).toEqual([{ isLost: true }, [[timer]]]);
    });
  });
});

describe('outside a run', () => {
  test('a read is answered, at the default time, or forwarded', async () => {
    const timed = copyOf({ answer: (_, { now }) => new Response(now.toISOString()) });
    expect((await serve('GET /a', {}, timed)).text).toBe('2025-01-01T12:00:00.000Z');
    expect((await serve('GET /a', {}, copyOf({ forwardReads: true }))).text).toBe('real');
  });

  test('a write is refused, and so is a read that has no store', async () => {
    const words = 'The service pay.test was used outside a run';
    await expect(serve('POST /a', {}, copyOf({ forwardReads: true }))).rejects.toThrow(words);
    await expect(serve('GET /a')).rejects.toThrow(words);
    expect(host.received).toEqual([]);
  });
});

describe('a request that belongs to no run', () => {
  function running(...hosts: string[]) {
    const worlds = hosts.map((name) => worldWith({ hosts: [name] }));
    for (const world of worlds) runningWorlds().add(world as never);
    return { worlds, failures: () => worlds.map(({ fail }) => fail.mock.calls.length) };
  }

  test('fails the runs that have its service', async () => {
    const { failures } = running('pay.test', 'mail.test');
    await expect(serve('GET /a')).rejects.toThrow('The service pay.test was used during a run, by code that belongs');
    expect(failures()).toEqual([1, 0]);
  });

  test('goes from a pool to the only run that has its service', () => {
    expect(onlyRunWith(origin)).toBeUndefined();
    const { worlds, failures } = running('mail.test', 'pay.test');
    expect(onlyRunWith(origin)).toBe(worlds[1]);
    expect(failures()).toEqual([0, 0]);
  });

  test('fails all runs that could have put it in a pool', () => {
    const { failures } = running('pay.test', 'mail.test', 'pay.test');
    expect(() => onlyRunWith(origin)).toThrow(/^A request to pay.test waited in a pool .* Set "concurrency" to 1/);
    expect(failures()).toEqual([1, 0, 1]);
  });
});
