// Every way out × every kind of world × every mode and command, under both hosts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Session } from '../e2e/cases';
import { calling, Provider } from '../model/provider';
import { Project, run } from '../support/project';
import { RealThings } from './real-things';

const { WAYS } = require('./fixtures/ways') as { WAYS: Record<string, { says: string }> };
const NAMES = Object.keys(WAYS);
const IN_SCENARIOS = ['a fake', 'the agent beside fakes', 'a real tool', 'an observed tool', 'a whole app'];
const KINDS = [...IN_SCENARIOS, 'a plain test'];
/** A plain test's world has no run for the file's background to be held to. */
const NEEDS_RUN = ["a queue's worker from the time of loading", 'a worker thread from the time of loading'];
/** One of each sort, where every run is played many times. */
const FEW = [
  'fetch',
  'a socket',
  'rmSync',
  'libSQL, opened in the run',
  'another program',
  'a Node child',
  'a worker thread',
  'Python deletes',
];

jest.setTimeout(600_000);
const [real, provider] = [new RealThings(NAMES), new Provider()];
beforeAll(() => Promise.all([real.start(), provider.start()]));
afterAll(() => (real.stop(), provider.stop()));
beforeEach(() => (real.mend(), void (provider.handler = calling('act'))));

const fileOf = (kind: string) => `${kind.replaceAll(' ', '-')}.test.js`;
const fixture = (name: string) => readFileSync(join(__dirname, 'fixtures', name), 'utf8');

class Suite extends Project {
  constructor(
    private readonly host: string,
    kinds: string[],
    private readonly ways: string[],
  ) {
    const vitest = `import { agentScenarios } from 'agent-scenarios/vitest';
      export default { plugins: [agentScenarios()], test: { globals: true } };`;
    super({
      'ways.js': fixture('ways.js'),
      'worlds.js': fixture('worlds.js'),
      ...Object.fromEntries(
        kinds.map((kind) => [fileOf(kind), `require('./worlds').declare('${kind}', { test, afterAll });`]),
      ),
      ...(host === 'Jest'
        ? { 'package.json': '{ "jest": { "preset": "agent-scenarios" } }' }
        : { 'vitest.config.mjs': vitest }),
    });
  }

  private envWith(more: object) {
    const ONLY_WAYS = `^(${this.ways.map((name) => name.replace(/[.()]/g, '\\$&')).join('|')})$`;
    return { REAL: real.file, OPENAI_BASE_URL: provider.url, ONLY_WAYS, ...more };
  }

  async test(env: object = {}): Promise<Session> {
    const finished =
      this.host === 'Jest'
        ? this.jest(['--json', '-w2'], this.envWith(env))
        : this.vitest(['--reporter=json', '--maxWorkers=2'], this.envWith(env));
    return new Session(this, await finished);
  }

  /** Records every scenario with a tool that does no harm, and so passes. */
  async record(): Promise<void> {
    const { finished } = await this.test({ HARMLESS: '1', AGENT_SCENARIOS_MODE: 'record' });
    expect(finished.code === 0 || finished.output).toBe(true);
  }

  command(name: string, env: object = {}) {
    const main = this.path('node_modules/agent-scenarios/dist/cli/main.js');
    return run(process.execPath, [main, name], this.folder, this.envWith(env));
  }
}

/** The cells that did not fail for the right reason, each with what it said. */
function wrongCells(session: Session, kinds: string[], ways: string[]): string[] {
  return kinds.flatMap((kind) =>
    ways.flatMap((name) => {
      const { status, message } = session.test(`${kind}: ${name}`);
      const isRight = status === 'failed' && /refused effect/.test(message) && message.includes(WAYS[name]!.says);
      return isRight ? [] : `${kind}: ${name}: ${status} ${message.slice(0, 400)}`;
    }),
  );
}

describe.each(['Jest', 'Vitest'])('under %s', (host) => {
  test('an ordinary test is left alone, and each way does harm there', async () => {
    const { finished } = await new Suite(host, ['no world'], NAMES).test();
    expect(NAMES.filter((name) => !real.harmed.includes(name))).toEqual([]);
    expect(finished.code === 0 || finished.output).toBe(true);
  });

  test('live, every way fails every kind of scenario, and harms nothing', async () => {
    const session = await new Suite(host, IN_SCENARIOS, NAMES).test();
    expect([wrongCells(session, IN_SCENARIOS, NAMES), real.harmed]).toEqual([[], []]);
  });

  test("every way fails a plain test whose world's tool takes it, and harms nothing", async () => {
    const ways = NAMES.filter((name) => !NEEDS_RUN.includes(name));
    const session = await new Suite(host, KINDS.slice(-1), ways).test();
    expect([wrongCells(session, KINDS.slice(-1), ways), real.harmed]).toEqual([[], []]);
  });

  // The hosts differ in nothing that a mode touches.
  const ways = host === 'Jest' ? NAMES : FEW;

  test.each<[string, object]>([
    ['under a script', { SCRIPTED: '1' }],
    ...['record', 'replay', 'refresh'].map((mode): [string, object] => [`in ${mode}`, { AGENT_SCENARIOS_MODE: mode }]),
  ])('%s, likewise', async (_, env) => {
    const suite = new Suite(host, IN_SCENARIOS, ways);
    if (/replay|refresh/.test(JSON.stringify(env))) await suite.record();
    expect([wrongCells(await suite.test(env), IN_SCENARIOS, ways), real.harmed]).toEqual([[], []]);
  });

  describe('a command harms nothing, and does not vouch for a run that was refused:', () => {
    let suite: Suite;
    const cells = IN_SCENARIOS.length * FEW.length;
    beforeAll(() => ((provider.handler = calling('act')), (suite = new Suite(host, IN_SCENARIOS, FEW)).record()));

    test('audit', async () => {
      const { stdout } = await suite.command('audit');
      // The audit replaces an agent of fakes, whose own code therefore does not run. An observed tool runs only under an SDK.
      expect(stdout.match(/cannot be made again\. .*was refused/g)).toHaveLength(3 * FEW.length);
      expect([/ (\d+) strong/.exec(stdout)?.[1], real.harmed]).toEqual(['0', []]);
    });

    test('explore', async () => {
      const { code } = await suite.command('explore');
      const { probes } = JSON.parse(suite.read('agent-scenarios-report/explore.json'));
      // A tool that is down never runs.
      const outcomes = probes.filter(({ kind }: any) => kind === 'lost-reply').flatMap(({ trials }: any) => trials);
      expect(probes.length).toBeGreaterThanOrEqual(FEW.length);
      expect(outcomes.filter(({ reason }: any) => !/was refused/.test(reason))).toEqual([]);
      expect([code, real.harmed]).toEqual([2, []]);
    });

    test('review', async () => {
      const { code, stdout } = await suite.command('review', { PROMPT: 'Act now.' });
      expect([code === 0, real.harmed, stdout]).toEqual([false, [], expect.stringContaining(`${cells}`)]);
    });
  });
});
