import { edited, type Edit } from '../world/worlds';
import { findingsOf, holds, inBrief } from './matchers';

const start = {
  log: [
    { id: 'a', text: 'A', at: 0 },
    { id: 'b', text: 'B', at: 0 },
  ],
  db: { seen: { count: 0, by: 'x' }, tags: null },
  total: 0,
};
const addOne: Edit = (s) => s.log.push({ id: 'c' });
const addTwo: Edit = (s) => s.log.push({ id: 'c' }, { id: 'd' });
const createsC = { log: { created: [{ id: 'c' }] } };
const updatesA = { log: { updated: { a: { text: 'Z' } } } };
const editA: Edit = (s) => (s.log[0].text = 'Z');

/** A name, the ignored paths, what the agent did, and the expected changes. */
type Case = [string, string[], Edit[], object];

describe('an ignored path that is named', () => {
  test.each<Case>([
    ['a second new record', ['log'], [addTwo], createsC],
    ['a second new record, by id', ['log'], [addTwo], { log: { created: { c: {} } } }],
    ['a second new record, where each is ignored', ['log.*'], [addTwo], createsC],
    ['a second deletion', ['log'], [(s) => (s.log = [])], { log: { deleted: ['a'] } }],
    ['a deletion beside the new record', ['log'], [addOne, (s) => s.log.shift()], createsC],
    ['a second update', ['log'], [editA, (s) => (s.log[1].text = 'Z')], updatesA],
    ['a second field', ['log.*'], [editA, (s) => s.log[0].at++], updatesA],
    ['any change, where none is expected', ['log'], [addOne], { log: {} }],
    ['an empty list that came', ['db.tags'], [(s) => (s.db.tags = [])], { db: { tags: { created: [] } } }],
    [
      'a second field, below the ignored path',
      ['db'],
      [(s) => (s.db.seen = { count: 1, by: 'y' })],
      { db: { updated: { seen: { count: 1 } } } },
    ],
  ])('fails on %s, as if it were not ignored', async (_, ignore, edits, changes) => {
    const [ignoring, plain] = [await edited(start, edits, { ignore }), await edited(start, edits)];
    const found = findingsOf(ignoring, 'toHaveChangedOnly', changes).map(inBrief);
    expect(found).toEqual([expect.stringMatching(/^unexpected-change/)]);
    expect(found).toEqual(findingsOf(plain, 'toHaveChangedOnly', changes).map(inBrief));
    expect(holds(ignoring, 'toHaveChangedOnly', changes)).toBe(false);
  });

  test.each<Case>([
    ['what is expected', ['log'], [addOne], createsC],
    ['an ignored path further down', ['log', 'log.*.at'], [editA, (s) => s.log[0].at++], updatesA],
    ['a record that is ignored by its id', ['log.d'], [addTwo], createsC],
    ['another ignored path', ['log', 'total'], [addOne, (s) => s.total++], createsC],
    ['an ignored record beside the one named', ['log.*'], [editA, (s) => s.log[1].at++], updatesA],
  ])('passes with %s', async (_, ignore, edits, changes) => {
    expect(holds(await edited(start, edits, { ignore }), 'toHaveChangedOnly', changes)).toBe(true);
  });

  test('may have more changes under toHaveChanged, unless they are ruled out', async () => {
    const world = await edited(start, addTwo, { ignore: ['log.*'] });
    expect(holds(world, 'toHaveChanged', createsC)).toBe(true);
    expect(holds(world, 'toHaveChanged', { log: { created: [] } })).toBe(false);
  });
});
