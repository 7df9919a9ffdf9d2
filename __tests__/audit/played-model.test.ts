import { PlayedModel } from '../../src/commands/audit/played-model';
import { responses } from '../../src/edge/model/protocols/responses';

test.each([
  [{ previous_response_id: 'resp_1' }, 1],
  [{}, 0],
])('a later request with %j and no tools gets %d call', async (later, calls) => {
  const model = new PlayedModel(undefined);
  const move = { name: 'add', args: {}, turn: 0 };
  model.beginTurn([move, { ...move }], () => '{}', 'Done.');
  const ask = async (body: object) =>
    (await model.serve({ protocol: responses, body: { input: 'Go', ...body } } as never, {} as never)).answer?.calls;
  expect(await ask({ tools: [{ type: 'function', name: 'add' }] })).toHaveLength(1);
  expect(await ask(later)).toHaveLength(calls);
});
