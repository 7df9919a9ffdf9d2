import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startStandIn, type Flaw } from '../../examples/explore/stand-in';
import type { Exploration } from '../../src/report/results/exploration';
import { Project, REPOSITORY, run } from '../support/project';

export const standIn = { has: (_: Flaw) => false };
export let model: Awaited<ReturnType<typeof startStandIn>>;
beforeAll(async () => void (model = await startStandIn((flaw) => standIn.has(flaw))));
afterAll(() => model.close());
beforeEach(() => void (standIn.has = () => false));

export const HEAD = `
import { openaiAgent, scenario } from 'agent-scenarios';
import { desk } from './world';
const support = scenario.with({ world: desk, agent: openaiAgent({ model: 'm' }) });
`;
/** 3 scenarios with 27 probes, for each variant. */
export const suite = (variants: number) => `${HEAD}
const noted = (state) => void (state.orders[0].note = 'Left at the back door.');
for (const variant of ${JSON.stringify(Array.from({ length: variants }, (_, at) => `v${at}`))}) {
  support('return', { variant, runs: 1, state: noted, request: 'Take back my kettle.', expect: { changes: { returns: { created: [{ orderId: 'A-1' }] } } } });
  support('cancel', { variant, runs: 1, state: noted, request: 'Cancel my blanket.', expect: { changes: { orders: { updated: { 'A-6': { status: 'cancelled' } } } } } });
  support('refund', { variant, runs: 1, state: noted, request: 'Refund my boots.', expect: { endsLike: [
    { name: 'request_approval', args: { orderId: 'A-5', amount: 75 } },
    { name: 'issue_refund', args: { orderId: 'A-5', returnId: 'R-1', amount: 75, method: 'card' } },
  ] } });
}`;

export class Desk extends Project {
  constructor(tests: string) {
    const example = (name: string) => readFileSync(join(REPOSITORY, 'examples/returns-desk', name));
    const manifest = { jest: { preset: 'agent-scenarios' }, agentScenarios: { strict: true } };
    super({
      'package.json': JSON.stringify(manifest),
      'world.ts': example('world.ts'),
      'state.ts': example('state.ts'),
      'a.test.ts': tests,
    });
  }

  async pass(env = {}) {
    expect(await this.jest(['a.test'], { ...model.env, ...env })).toMatchObject({ code: 0 });
    return this;
  }

  async explore(args: string[] = [], env = {}) {
    const before = model.requests();
    const main = this.path('node_modules/agent-scenarios/dist/cli/main.js');
    const finished = await run(
      process.execPath,
      [main, 'explore', ...args, `--cacheDirectory=${this.path('../cache')}`],
      this.folder,
      { ...model.env, ...env },
    );
    return { ...finished, requests: model.requests() - before };
  }

  get exploration(): Exploration {
    return JSON.parse(this.read('agent-scenarios-report/explore.json'));
  }
}
