import { checkBudget, costOf } from '../../src/run/checks/check-budget';

const answer = (more = {}): any => ({
  speaker: 'agent',
  api: 'chat-completions',
  model: 'm',
  usage: { input: 7, output: 3 },
  cost: 2,
  ...more,
});
const EMBEDDING = answer({ api: 'embeddings' });
const NOT_THE_AGENTS = [answer({ speaker: 'judge' }), answer({ error: 'Down' })];
const over = (text: string, calls: number[] = []) => ({ kind: 'budget', text, calls });
const unknown = (why: string) => ({
  kind: 'provider',
  text: expect.stringContaining('tokens are unknown'),
  details: [expect.stringContaining(why)],
  calls: [],
});

test.each<[object | undefined, any[], object[]]>([
  [undefined, [], []],
  [{ calls: 3 }, [], []],
  [{ calls: 1 }, [], [over('3 calls, against a budget of 1', [2])]],
  [{ tokens: 20 }, [answer(), EMBEDDING, ...NOT_THE_AGENTS], []],
  [{ tokens: 19 }, [answer(), EMBEDDING], [over('20 tokens (14 in, 6 out), against a budget of 19')]],
  [{ tokens: 20 }, [answer({ cost: undefined })], []],
  [{ tokens: 99, calls: 2 }, [EMBEDDING], [over('3 calls, against a budget of 2', [3]), unknown('No model request')]],
  [{ cost: 99 }, [answer({ usage: undefined }), EMBEDDING], [unknown('had no usage')]],
  [{ cost: 4 }, [answer(), EMBEDDING, ...NOT_THE_AGENTS], []],
  [
    { cost: 3, calls: 2 },
    [answer(), answer()],
    [over('3 calls, against a budget of 2', [3]), over('a cost of 4, against a budget of 3')],
  ],
])('three calls under the budget %j: %#', (budget, exchanges, findings) => {
  expect(checkBudget({ budget }, 3, exchanges)).toEqual(findings);
});

test('a model with no price is named', () => {
  const exchanges = [answer(), answer({ model: 'small', cost: undefined })];
  const spec = { budget: { cost: 1 }, prices: { smal: { input: 1, output: 1 } } };
  expect(() => checkBudget(spec, 0, exchanges)).toThrow(/has no "small".*"smal"/);
});

test('a cost is known only if the agent took a turn, and all of its answers have one', () => {
  const runs = [[answer(), EMBEDDING, ...NOT_THE_AGENTS], [EMBEDDING], [answer(), answer({ cost: undefined })]];
  expect(runs.map(costOf)).toEqual([4, undefined, undefined]);
});
