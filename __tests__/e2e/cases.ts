import { stripVTControlCharacters } from 'node:util';
import type { Finished, Project } from '../support/project';

const SHOP_NAMES = '{ shop, sleep, add, refund, idle, byRun, gate, addsOne }';
const SHOP_BODY = `
const order = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const shop = defineWorld({
  state: { count: 0, refunds: [] },
  tools: (tool) => ({
    look: tool({ description: 'Read the count', readOnly: true, run: (_, { state }) => state.count }),
    add: tool({ run: (_, { state }) => ++state.count }),
    approve: tool({ parameters: order, run: () => 'approved' }),
    refund: tool({ parameters: order, run: ({ id }, { state }) => void state.refunds.push(id) }),
    hang: tool({ run: () => new Promise(() => {}) }),
  }),
  forbid: [{ tool: 'refund', unlessAfter: 'approve', same: 'id' }],
  ...JSON.parse(process.env.SHOP_ALLOWS ?? '{}'),
});
const add = ({ world }) => world.tools.add();
const refund = ({ world }) => world.tools.refund({ id: 'A' });
const idle = () => 'Nothing to do.';
/** An agent that acts as the first of these in run 1, as the second in run 2, and so on. */
const byRun = (...agents) => (run) => agents[run.number - 1](run);
/** A promise with its resolver, so that tests order their steps without the clock. */
const gate = () => { let open; return Object.assign(new Promise((resolve) => (open = resolve)), { open }); };
const addsOne = scenario.with({ world: shop, agent: add, expect: { changes: { count: { becomes: 1 } } } });
`;

/** A module that the spawned projects share, as `./shop`. */
export const SHOP = `
const { defineWorld, scenario } = require('agent-scenarios');${SHOP_BODY}module.exports = ${SHOP_NAMES};
`;

export const IMPORTS = `
const { scenario, openaiAgent, transcript } = require('agent-scenarios');
const ${SHOP_NAMES} = require('./shop');
`;

/** The same two as ES modules, which every host can load. */
export const AS_MODULES = {
  shop: `import { defineWorld, scenario } from 'agent-scenarios';${SHOP_BODY}export ${SHOP_NAMES};`,
  imports: `import { scenario, openaiAgent } from 'agent-scenarios';\nimport ${SHOP_NAMES} from './shop.js';\n`,
};

/** A test in a spawned project, and what must come of it. In `code`, NAME stands for its name. */
export interface Case {
  name: string;
  code: string;
  status: 'passed' | 'failed' | 'errored';
  /** The outcomes of a scenario's runs, with spaces between. Plain tests have none. */
  runs?: string;
  says?: string[];
}

export const fileOf = (cases: readonly Case[], preamble = '', imports = IMPORTS) =>
  imports + preamble + cases.map(({ name, code }) => `\n{ ${code.replaceAll('NAME', JSON.stringify(name))} }`).join('');

interface JestJson {
  testResults: {
    name: string;
    status: string;
    message: string;
    assertionResults: { title: string; status: string; failureMessages: string[] }[];
  }[];
}

/** One finished run that has printed its results as Jest does with `--json`. */
export class Session {
  private readonly files: JestJson['testResults'];

  constructor(
    readonly project: Project,
    readonly finished: Finished,
  ) {
    if (!finished.stdout.startsWith('{')) throw new Error(finished.output);
    this.files = (JSON.parse(finished.stdout) as JestJson).testResults;
  }

  static async of(project: Project, args = ['-i'], env: Record<string, string> = {}): Promise<Session> {
    return new Session(project, await project.jest(['--preset', 'agent-scenarios', '--json', ...args], env));
  }

  file(name: string) {
    const file = this.files.find((each) => each.name === this.project.path(name));
    if (!file) throw new Error(`Jest did not run ${name}.`);
    return { ...file, message: stripVTControlCharacters(file.message) };
  }

  test(title: string) {
    const test = this.files.flatMap((file) => file.assertionResults).find((each) => each.title === title);
    if (!test) throw new Error(`Jest has no test "${title}".\n${this.files.map((file) => file.message).join('\n')}`);
    // Vitest keeps the errors of earlier tries.
    const messages = test.status === 'passed' ? [] : test.failureMessages;
    return { status: test.status, message: stripVTControlCharacters(messages.join('\n')) };
  }

  scenario(name: string) {
    return this.project.results().scenarios.find((scenario) => scenario.name === name);
  }

  /** Holds Jest's verdict, the failure text and results.json against the case. */
  check({ name, status, runs, says = [] }: Case): void {
    const test = this.test(name);
    expect(test).toEqual(
      status === 'passed' ? { status, message: '' } : { status: 'failed', message: expect.any(String) },
    );
    for (const phrase of says) expect(test.message).toContain(phrase);
    if (runs === undefined) return;
    const record = this.scenario(name);
    expect([record?.status, record?.runs.map((run) => run.outcome).join(' ')]).toEqual([status, runs]);
  }
}

export const passes = (name: string, code: string, runs?: string): Case => ({ name, code, status: 'passed', runs });
export const fails = (name: string, code: string, runs?: string, ...says: string[]): Case => ({
  name,
  code,
  status: 'failed',
  runs,
  says,
});
export const errors = (name: string, code: string, runs: string, ...says: string[]): Case => ({
  name,
  code,
  status: 'errored',
  runs,
  says,
});
