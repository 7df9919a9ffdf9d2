import { tmpdir } from 'node:os';
import type { LoggedCall } from '../../src/core/calls/logged-call';
import type { Effect, NetworkEffect, Refusal } from '../../src/core/world/effect';
import { guards, openGuard } from '../../src/core/world/guard';
import { isRefusal } from '../../src/core/world/refusal';
import * as hooks from '../../src/edge/gate';
import * as servers from '../../src/edge/servers';
import { GateGuard } from '../../src/edge/world-guard';
import { tag } from '../../src/util/realms';
import { policyWith, useOwnDisk } from './support';

const TEMP = tmpdir();
const SERVERS = ['tcp://127.0.0.1:3000'];
const WEB: NetworkEffect = { kind: 'network', url: 'https://b.test', method: 'POST' };
const FILE: Effect = { kind: 'file', action: 'delete', path: '/app/file' };
const COMMAND: Effect = { kind: 'command', action: 'start', names: ['git'], places: [] };

useOwnDisk();

const callOf = (number: number, name: string) => ({ number, name }) as LoggedCall;
const undeclared = (effect: Effect): Refusal => ({ effect, reason: 'undeclared' });

/** The real hooks are never installed. */
function setUp({ isInvented = false, databases = [] as string[] } = {}) {
  const gate = { systemTime: () => 1000, settleChildren: jest.fn(), refreshChildren: jest.fn() };
  jest.spyOn(hooks, 'gate').mockReturnValue(gate as never);
  jest.spyOn(servers, 'serverAddresses').mockReturnValue(SERVERS);
  const stores = databases.map((kind) => tag({}, 'own store', { database: { kind, whyOther: 'Import it first.' } }));
  const events: { kind: string; failure: { kind: string; message: string; calls: number[] } }[] = [];
  const engine = {
    blueprint: {
      isInvented,
      allowed: { hosts: ['a.test'], paths: ['/logs'], commands: ['git'] },
      tools: new Map(Object.entries({ search: { own: { allowHosts: ['search.test'] } }, fake: {} })),
      stores: new Map([{}, ...stores].map((store, name) => [name, { store }])),
    },
    scope: { on: jest.fn(), emit: (event: (typeof events)[number]) => events.push(event) },
    data: { folders: ['/store'] },
    secrets: new Set<string>(),
    noteSent: jest.fn(),
    hasBrokenRule: jest.fn(() => false),
    callsInProgress: jest.fn((): LoggedCall[] => []),
    onClose: jest.fn(),
  };
  return { world: new GateGuard(engine as never), engine, gate, events };
}

describe('the policy', () => {
  test("has what the world declares, its stores' folders and the test's servers", () =>
    expect(setUp().world.of().policy()).toEqual({
      hosts: ['a.test'],
      paths: ['/logs'],
      commands: ['git'],
      folders: ['/store'],
      servers: SERVERS,
      since: 1001,
      temp: TEMP,
      readOnly: undefined,
    }));

  test.each([
    ['search', ['a.test', 'search.test']],
    ['fake', ['a.test']],
    ['unknown', ['a.test']],
  ])('of the tool %s has the hosts %j', (name, hosts) =>
    expect(setUp().world.of(callOf(1, name)).policy()?.hosts).toEqual(hosts),
  );

  test.each([
    [['PostgreSQL'], true, []],
    [['PostgreSQL'], false, SERVERS],
    [['SQLite'], true, SERVERS],
  ])('beside %j, where PostgreSQL is spoken: %s, trusts the servers %j', (databases, isPostgres, expected) => {
    const guard = setUp({ databases }).world.of();
    expect(guard.policy({ ...WEB, isPostgres })?.servers).toEqual(expected);
  });

  test('only lets a run read if it was made up', () =>
    expect(setUp({ isInvented: true }).world.policy([]).readOnly).toBe('invented'));

  test('only lets a run read from the moment that it breaks a rule', () => {
    const { world, engine } = setUp();
    const policy = world.policy([]);
    engine.hasBrokenRule.mockReturnValue(true);
    expect(policy.readOnly).toBe('broken');
  });

  test.each([policyWith({ readOnly: 'invented' }), undefined])(
    'lets a world that a run makes write no more than that run (%#)',
    (outer) => {
      const { world } = guards().run(openGuard({ policy: () => outer }), setUp);
      expect(world.policy([]).readOnly).toBe(outer?.readOnly);
    },
  );

  test('reaches children anew after a failure, and their reports are read as the world closes', () => {
    const { world, engine, gate } = setUp();
    const [[event, onFailure], [onClose]] = [engine.scope.on.mock.calls[0], engine.onClose.mock.calls[0]];
    onFailure();
    onClose();
    expect([event, gate.refreshChildren.mock.calls.length]).toEqual(['failure', 1]);
    expect(gate.settleChildren).toHaveBeenCalledWith(world);
  });
});

test("a world's screen is asked by guards that were made before it", () => {
  const { world } = setUp();
  const guard = world.of();
  guard.screen?.(FILE);
  world.screen = jest.fn();
  guard.screen?.(WEB);
  expect(jest.mocked(world.screen).mock.calls).toEqual([[WEB]]);
});

describe('an effect that is let through', () => {
  test.each([WEB, COMMAND])('marks its call, and the world if it is declared: $kind', (effect) => {
    const { world, engine } = setUp();
    world.of(callOf(3, 'search')).passed?.(effect, false);
    expect([engine.noteSent.mock.calls, world.hasUsedDeclared]).toEqual([[[{ calls: [3] }]], false]);
    world.of().passed?.(effect, true);
    world.of().passed?.(effect, false);
    expect([engine.noteSent.mock.calls.length, world.hasUsedDeclared]).toEqual([1, true]);
  });

  test('marks nothing if it is on a file', () => {
    const { world, engine } = setUp();
    world.of(callOf(3, 'search')).passed?.(FILE, true);
    expect([engine.noteSent.mock.calls, world.hasUsedDeclared]).toEqual([[], false]);
  });

  test('has the credentials in its head kept out of outputs', () => {
    const { world, engine } = setUp();
    world.of().passed?.({ ...WEB, head: 'GET / HTTP/1.1\r\nAccept: */*\r\nAuthorization: Bearer dummy' }, true);
    expect([...engine.secrets]).toEqual(['Bearer dummy']);
  });
});

describe('a refusal', () => {
  test("fails the run at the user's line, and gives the code an error of one line", () => {
    const { world, events } = setUp();
    const error = world.of(callOf(2, 'refund')).refuse(undeclared(WEB));
    const message = expect.stringMatching(/^The tool refund tried to reach b\.test, .*\nGive .*\n\(.*\.ts:\d+\)$/);
    expect(events).toEqual([{ kind: 'failure', failure: { kind: 'refused', message, calls: [2] } }]);
    expect(error).toMatchObject({ code: 'EACCES', message: expect.stringMatching(/^The tool .*refused\. Give .*$/) });
    expect(isRefusal(error)).toBe(true);
  });

  test.each([{ ...undeclared(WEB), child: 'Node child' }, { program: 'python3' }])(
    'of a child fails the run with no line (%#)',
    (refusal) => {
      const { world, events } = setUp();
      world.of().refuse(refusal);
      expect(events[0]?.failure.message).toMatch(/^.*the app .*\n.*\]\.$/i);
    },
  );

  test('blames the calls in progress, and for a child those that were as it started', () => {
    const { world, engine, events } = setUp();
    engine.callsInProgress.mockReturnValue([callOf(1, 'a'), callOf(2, 'b'), callOf(3, 'a')]);
    const guard = world.of();
    const ofChild = guard.forChild?.('process');
    engine.callsInProgress.mockReturnValue([callOf(4, 'c')]);
    ofChild?.refuse(undeclared(WEB));
    guard.refuse(undeclared(WEB));
    expect(events.map(({ failure }) => [failure.message.split(' tried')[0], failure.calls])).toEqual([
      ['The tool a or b', [1, 2, 3]],
      ['The tool c', [4]],
    ]);
  });

  test('is reported once, and no more than 20 are', () => {
    const { world, events } = setUp();
    const refuse = (number: number) => world.of().refuse(undeclared({ ...WEB, url: `https://host-${number}.test` }));
    for (const number of [0, 0]) refuse(number);
    expect(events).toHaveLength(1);
    for (let number = 1; number < 25; number++) refuse(number);
    expect([events.length, isRefusal(refuse(25))]).toEqual([20, true]);
  });

  const connection = (port: number): Effect => ({ kind: 'network', url: `tcp://b.test:${port}` });

  test.each<[string, Refusal, string | undefined]>([
    ['a SQLite file', undeclared({ ...FILE, isSqlite: true }), 'SQLite'],
    ['a connection', undeclared(connection(5432)), 'PostgreSQL'],
    ['a connection to port 8000', undeclared(connection(8000)), 'PostgreSQL'],
    ['a connection to port 443', undeclared(connection(443)), undefined],
    ['a request', undeclared(WEB), undefined],
    ['another file', undeclared(FILE), undefined],
    ['a command', undeclared(COMMAND), undefined],
    ['a declared database', { effect: connection(5432), reason: 'broken' }, undefined],
  ])('of %s may name a store that the app has missed', (_, refusal, kind) => {
    const { world, events } = setUp({ databases: ['SQLite', 'PostgreSQL'] });
    const { message } = world.of().refuse(refusal);
    const hint = kind && `The app may have missed the world's ${kind} store. Import it first.`;
    expect(/(?<= )The app may.*/.exec(message)?.[0]).toBe(hint);
    expect(/^The app may.*/m.exec(events[0]?.failure.message ?? '')?.[0]).toBe(hint);
  });
});
