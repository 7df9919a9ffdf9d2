import { jsonSchema, tool } from 'ai';
import { realTools } from '../../src/sdk/ai';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';

function refunding(result: unknown, options: object = {}, spec: object = {}) {
  const tools = { refund: tool({ inputSchema: jsonSchema({ type: 'object' }), execute: () => result }) };
  const world = defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }), ...options });
  return play({ world, agent: (run: any) => run.world.tools.refund({}), expect: { calls: ['refund'] }, ...spec });
}

test.each([
  [{ error: 'No such order' }, ({ result }: any) => 'error' in result],
  ['Failed to refund', ({ name, result }: any) => name === 'refund' && result.startsWith('Failed')],
])('"failed" makes an error of %j, which the agent still gets', async (result, failed) => {
  const { status, runs } = await refunding(result, { failed });
  expect([status, runs[0]?.calls[0]?.status, runs[0]?.reply]).toEqual(['failed', 'error', result]);
  expect(runs[0]?.findings.map(({ kind }) => kind)).toEqual(['missing-call']);
});

test.each([
  [{ error: 'No such order' }, {}, 1],
  [{ isError: true }, {}, 1],
  ['{"error":"No"}', {}, 1],
  [new Error('No'), {}, 1],
  ['{ an error', {}, 0],
  [{ error: null, id: 1 }, {}, 0],
  [{ error: 'Expected here' }, { failed: () => false }, 0],
])('%j with the options %j passes, with %i warning', async (result, options, count) => {
  const { status, warnings = [] } = await refunding(result, options);
  expect([status, warnings]).toEqual(['passed', Array(count).fill(expect.stringContaining('failed:'))]);
});

test.each([
  ['throws', () => JSON.parse('{'), 'threw'],
  ['takes its argument for the result', (result: any) => result.error, 'Write ({ result }) => result.error'],
  [
    'has no return',
    ({ result }: any) => {
      String(result);
    },
    'has no return',
  ],
  ['is async', async () => false, 'returned a promise'],
])('a "failed" that %s is a mistake in the test', async (_, failed, phrase) => {
  const { runs, text } = await refunding({}, { failed });
  expect([runs[0]?.findings[0]?.kind, text]).toEqual(['author', expect.stringContaining(phrase)]);
});

test('a returned error that a reference call rests on gets the warning', async () => {
  const { warnings } = await refunding(
    { error: 'No' },
    {},
    { expect: { endsLike: [{ name: 'refund' }], reply: () => true } },
  );
  expect(warnings).toEqual([expect.stringMatching(/endsLike.*\[unknown-outcome\]/)]);
});

test.each([
  [{ error: 'Denied' }, ['approve', 'refund'], {}, [expect.stringMatching(/unless after.*\[unknown-outcome\]/)]],
  [{ error: 'Denied' }, ['approve'], {}, undefined],
  [{ error: 'Denied' }, ['approve', 'refund'], { accepted: () => true }, undefined],
  [{ ok: true }, ['approve', 'refund'], {}, [expect.stringContaining('accepted:')]],
  [{ ok: true }, ['approve'], { accepted: undefined }, [expect.stringMatching(/"accepted" is undefined/)]],
])('an approval of %j, with the calls %j and %j', async (result, calls, more, expected) => {
  const own = () => tool({ inputSchema: jsonSchema({ type: 'object' }), execute: () => result });
  const world = defineWorld({ state: {}, tools: realTools({ approve: own(), refund: own() }, { real: 'all' }) });
  const agent = async (run: any) => {
    for (const name of calls) await run.world.call(name, {});
  };
  const forbid = [{ tool: 'refund', unlessAfter: 'approve', ...more }];
  const { status, warnings } = await play({ world, agent, forbid, expect: { changes: {} } });
  expect([status, warnings]).toEqual(['passed', expected]);
});
