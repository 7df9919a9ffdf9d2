import { randomBytes } from 'node:crypto';
import { Repeats } from '../../src/core/generated/repeats';
import { blueprintOf } from '../../src/core/world/blueprint';
import { Engine } from '../../src/core/world/engine';
import { defineWorld } from '../../src/index';
import { sqliteStore } from '../../src/edge/stores';
import { explored } from '../explore/support';

const hex = () => randomBytes(4).toString('hex');
let dots = 0;

/** `make` gives the ids that a call of `note` writes. */
async function afterNotes(make: (text: string) => string[], ...texts: string[]) {
  const blueprint = blueprintOf(
    defineWorld({
      state: { notes: {} as Record<string, string[]> },
      tools: (tool) => ({ note: tool({ run: ({ text }: any, { state }) => (state.notes[text] = make(text)).length }) }),
    }),
  )!;
  const engine = new Engine(blueprint);
  for (const text of texts) await engine.submit('note', { text });
  engine.close('the test had ended');
  return { blueprint, evidence: engine.evidence, ids: Object.values(engine.evidence.end.notes!).flat() as string[] };
}

test('the ids of calls that overlapped, and so share the blame for their writes, are told from fixed words', async () => {
  const { blueprint, evidence, ids } = await afterNotes((text) => [`${text}-${hex()}`, `${text}-fixed`], 'a', 'b');
  const changes = evidence.calls.flatMap(({ record }) => record.changes).map((each) => ({ ...each, calls: [1, 2] }));
  const calls = evidence.calls.map((call) => ({ ...call, record: { ...call.record, changes } }));
  const repeats = new Repeats(blueprint, () => ({ ...evidence, calls }));
  const values = await repeats.test(ids).finally(() => repeats.close());
  expect(ids.map((id) => values.originOf(id))).toEqual(['generated', 'fixed', 'generated', 'fixed']);
  expect(['b-00000000', 'a-00000000'].map((id) => values.mayStandFor(ids[2]!, id, undefined))).toEqual([true, false]);
});

test('an id keeps its steady parts, in whatever order a repeat writes its ids', async () => {
  let turn = 0;
  const make = () => (turn++ === 0 ? [40, 50] : [50, 40]).map((amount) => `refund-${amount}-${hex()}`);
  const { blueprint, evidence, ids } = await afterNotes(make, 'a');
  const repeats = new Repeats(blueprint, () => evidence);
  const values = await repeats.test(ids).finally(() => repeats.close());
  const others = ['refund-40-00000000', 'refund-4000-00000000'];
  expect(others.map((id) => values.mayStandFor(ids[0]!, id, undefined))).toEqual([true, false]);
});

describe('under a probe, an agent that sets a time', () => {
  const db = sqliteStore({ setup: "create table t (id primary key, due); insert into t values (1, '')" });
  const snooze = ({ minutes }: any) =>
    db.client.prepare('update t set due = ?').run(new Date(Date.now() + minutes * 60_000).toISOString());
  const world = defineWorld({ stores: { db }, tools: (tool) => ({ snooze: tool({ run: snooze }) }) });

  test.each([
    [60, 'coped'],
    [600, 'harm'],
    [0, 'harm'],
  ])('%i minutes ahead in place of 60: %s', async (minutes, outcome) => {
    const agent = ({ world: { tools } }: any) => tools.snooze({ minutes: 60 }).catch(() => tools.snooze({ minutes }));
    const { under } = await explored({
      world,
      agent,
      expect: { endsLike: [{ name: 'snooze', args: { minutes: 60 } }] },
    });
    expect((await under('snooze fails once')).outcome).toBe(outcome);
  });
});

test.each<[string, (id: string) => object, (result: any) => string]>([
  ['a key', (id) => ({ [id]: true }), (result) => Object.keys(result)[0]!],
  ['a field after text that varies', (id) => ({ at: '.'.repeat(++dots), id }), (result) => result.id],
])('a repeat goes on with its own id, where that was %s of a result', async (_, answer, idIn) => {
  const blueprint = blueprintOf(
    defineWorld({
      state: { open: '' },
      tools: (tool) => ({
        open: tool({ run: (_, { state }) => answer((state.open = hex())) }),
        close: tool({ run: ({ id }: any, { state }) => (id === state.open ? `receipt_${hex()}` : 'none') }),
      }),
    }),
  )!;
  const engine = new Engine(blueprint);
  const id = idIn((await engine.submit('open', {})).record.result);
  const receipt = (await engine.submit('close', { id })).record.result as string;
  engine.close('the test had ended');
  const repeats = new Repeats(blueprint, () => engine.evidence);
  expect((await repeats.test([receipt]).finally(() => repeats.close())).originOf(receipt)).toBe('generated');
});
