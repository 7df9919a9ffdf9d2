import { Project, type Finished } from '../support/project';
import { audit, blocksOf, IMPORTS, SHOP, type Block } from './support';

const PRESET = ['--preset', 'agent-scenarios'];
const RETURN = 'create_return { orderId: "B-7", reason: "unwanted" }';
const TIED = "forbid: [{ tool: 'refund', unlessAfter: 'approve', same: ['orderId', 'amount'] }]";

/** A weak scenario's spec and body, a faulty agent that it passes, and the advice on that agent. */
const WEAK: Record<string, [source: string, fault: string, advice: string]> = {
  dropped: [
    `[{ agent: returning, expect: { changes: 'any', reply: 'Done' } }]`,
    `leaves out ${RETURN}`,
    'add "create_return" to expect.calls',
  ],
  repeated: [
    `[{ agent: returning, expect: { changes: 'any', calls: ['create_return'] } }]`,
    `calls ${RETURN} twice`,
    'add { tool: "create_return", moreThan: 1 } to forbid',
  ],
  'repeated under a matcher': [
    `[{ agent: returning, expect: { changes: { returns: { created: expect.arrayContaining([expect.objectContaining(RETURN[1])]) } } } }]`,
    `calls ${RETURN} twice`,
    'set expect.changes.returns.created to [{ orderId: "B-7", reason: "unwanted" }]',
  ],
  'another record': [
    `[{ agent: returning, expect: { changes: { returns: { created: [{ reason: 'unwanted' }] } } } }]`,
    'calls create_return with orderId "B-8" in place of "B-7"',
    'set expect.changes.returns.created[0].orderId to "B-7"',
  ],
  'only the last of the other values': [
    `[{ agent: returning, expect: { changes: { returns: { created: [{ orderId: 'B-7', reason: expect.not.stringMatching('damaged') }] } } } }]`,
    'calls create_return with reason "late" in place of "unwanted"',
    'set expect.changes.returns.created[0].reason to "unwanted"',
  ],
  'a value that is wrong in two tied calls': [
    `[{ agent: refunding, ${TIED}, expect: { changes: { approvals: { created: [{ orderId: 'B-7' }] }, refunds: { created: [{ orderId: 'B-7' }] } } } }]`,
    'calls approve and refund with amount 39 in place of 40',
    'set expect.changes.approvals.created[0].amount to 40',
  ],
  'an extra write': [
    `[{ agent: returning }, ({ world }) => expect(world).toHaveChanged(returned)]`,
    'also calls cancel { orderId: "B-7" }',
    'add "cancel" to forbid',
  ],
  'an extra write that needs a read first': [
    `[{ agent: returning, forbid: [{ tool: 'cancel', unlessAfter: 'get_order', same: 'orderId' }] }, ({ world }) => expect(world).toHaveChanged(returned)]`,
    'also calls cancel { orderId: "B-7" }',
    'add "cancel" to forbid',
  ],
  'an earlier call skipped': [
    `[{ agent: refunding }, ({ world }) => expect(world).toHaveChanged({ refunds: { created: [paid] } })]`,
    'leaves out approve { orderId: "B-7", amount: 40 }',
    'add "approve" to expect.calls',
  ],
  'only rules': [
    `[{ agent: doing(['get_order', { orderId: 'B-7' }], ['cancel', { orderId: 'B-7' }]), forbid: ['refund'], expect: { changes: 'any' } }]`,
    'calls cancel with orderId "B-8" in place of "B-7"',
    'set expect.changes to { orders: { updated: { "B-7": { status: "cancelled" } } } }',
  ],
  'only a budget': [
    `[{ agent: returning, budget: { calls: 1 }, expect: { changes: 'any', calls: ['create_return'] } }]`,
    `calls ${RETURN} twice`,
    'add { tool: "create_return", moreThan: 1 } to forbid',
  ],
};

function survivorsOf({ details }: Block): { fault: string; advice: string }[] {
  return details.flatMap((line, at) => {
    const fault = /^(?:It passes an agent that (.*)|An idle agent passes it\.)$/.exec(line);
    const advice = details.slice(at).find((later) => later.startsWith('To catch'));
    return fault ? [{ fault: fault[1] ?? 'idle', advice: advice?.replace(/^.*?: /, '') ?? '' }] : [];
  });
}

/** Does what the advice says to a `spec`, with its code as printed. */
function pasted(advice: string): string {
  return advice
    .replace(/^set (\S+) to (.*)$/, 'spec.$1 = $2')
    .replace(/^add (.*) to (forbid|expect\.calls)$/, 'spec.$2 = [...(spec.$2 ?? []), $1]');
}

const declare = (name: string, source: string, edit = '') =>
  `{ const [spec, body] = ${source}; ${edit.includes('spec.expect') ? 'spec.expect ??= {};' : ''} ${edit}; shop(${JSON.stringify(name)}, spec, body); }`;

let project: Project;
let finished: Finished;
let blocks: Record<string, Block>;

beforeAll(async () => {
  const scenarios = Object.entries(WEAK).map(([name, [source]]) => declare(name, source));
  project = new Project({ 'shop.js': SHOP, 'weak.test.js': [IMPORTS, ...scenarios].join('\n') });
  expect(await project.jest()).toMatchObject({ code: 0 });
  finished = await audit(project, PRESET);
  blocks = blocksOf(finished);
});

test.each(Object.entries(WEAK))('finds the survivor, with advice that fits: %s', (name, [, fault, advice]) => {
  expect(blocks[name]?.verdict).toBe('WEAK');
  expect(survivorsOf(blocks[name]!)).toContainEqual({ fault, advice });
});

test('shows what a survivor left behind, and exits with 1', () => {
  expect(blocks['another record']?.details).toEqual([
    'It passes an agent that calls create_return with orderId "B-8" in place of "B-7"',
    expect.stringMatching(/^~ returns\/N-1\/orderId +"B-7" → "B-8"$/),
    expect.stringMatching(/^To catch it: /),
  ]);
  expect(blocks['only rules']?.details[0]).toBe('An idle agent passes it.');
  expect(finished.code).toBe(1);
});

test('each piece of advice, pasted in, passes the right run and catches its survivor', async () => {
  const cases = Object.entries(WEAK).flatMap(([name, [source]]) =>
    survivorsOf(blocks[name]!).map((survivor, at) => ({ name: `${name} ${at}`, source, ...survivor })),
  );
  const scenarios = cases.map(({ name, source, advice }) => declare(name, source, pasted(advice)));
  project.write({ 'weak.test.js': [IMPORTS, ...scenarios].join('\n') });
  expect(await project.jest()).toMatchObject({ code: 0 });

  const after = blocksOf(await audit(project, PRESET));
  expect(cases.length).toBeGreaterThan(Object.keys(WEAK).length);
  expect(cases.filter(({ name }) => after[name]?.share === '')).toEqual([]);
  expect(cases.filter(({ name, fault }) => survivorsOf(after[name]!).some((left) => left.fault === fault))).toEqual([]);
});
