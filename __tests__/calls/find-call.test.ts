// Which call an event is about, where ids are absent, repeated or replaced.
import type { CallContext } from '../../src/core/calls/call-context';
import type { Asked, CallEvent } from '../../src/core/calls/call-events';
import type { CallFacts } from '../../src/core/calls/call-facts';
import { GroupedEvents } from '../../src/core/calls/group-events';
import {
  ALL,
  FAKES,
  OBSERVED,
  asked,
  flat,
  inOneAnswer,
  made,
  ran,
  replied,
  sentBack,
  tableOf,
  told,
  type Events,
} from './events';

const [small, large, more] = [{ amount: 40 }, { amount: 900 }, { amount: 40, note: '' }];
const [c1, c2] = [{ callId: 'c1' }, { callId: 'c2' }];
const refund = (args: Asked['args'] = small, rest: Partial<Asked> = {}) => asked('refund', args, rest);
const arrival = (args: object = small, id = {}) => made('refund', { ...args }, id)[0];
const result = (rest = {}) => sentBack('refund', small, 'done', rest);
const [started, held] = [told('started', 'refund', small), told('held', 'refund', small)];
const [denied, invalid] = [told('held', 'refund', small, { denied: true }), told('invalid', 'refund', small)];
const [returned, threw] = [told('returned', 'refund', small), told('threw', 'refund', small, { error: 'Down.' })];
const about = (kind: Parameters<typeof told>[0], id: object, rest = {}) =>
  told(kind, 'refund', small, { ...id, ...rest });

/** The position of a call among those so far, counted from 1. */
type Owner = number | 'a new call' | 'no call';
type Case = [title: string, before: Events, event: CallEvent, owner: Owner];

function ownerOf(context: CallContext, before: Events, given: CallEvent): Owner {
  const event = { ...given };
  tableOf(context, before, event);
  const grouped = new GroupedEvents(context.tools, context.start);
  const log = flat([before, event]).map((each) => ({ event: each, time: 0 }));
  const calls = new Set<CallFacts>();
  let known = 0;
  for (const at of log.keys()) {
    known = calls.size;
    grouped.read(log.slice(0, at + 1));
    for (const call of [...grouped.numbered, ...grouped.unnumbered]) calls.add(call);
  }
  const has = ({ arrived, sentBack, reports }: CallFacts) =>
    [arrived, sentBack, ...Object.values(reports)].some((each) => each === event);
  const at = [...calls].findIndex(has);
  return at < 0 ? 'no call' : at < known ? at + 1 : 'a new call';
}

const belongs = (context: CallContext) => (_: string, before: Events, event: CallEvent, owner: Owner) =>
  expect(ownerOf(context, before, event)).toBe(owner);

describe('a result goes', () => {
  const other = sentBack('refund', { amount: 1 }, 'done');
  const bare = (rest = {}) => sentBack(undefined, undefined, 'done', rest);
  const old = { isLatest: false, occurrence: 0 };

  test.each<Case>([
    ['to the call with its id', [refund(small, c1), refund(small, c2)], result(c1), 1],
    ['by its id alone', [refund(small, c1), refund(large, c2)], bare({ ...c1, ...old }), 1],
    ['by its name, where ids repeat', [refund(large, c1), asked('verify', small, c1)], result(c1), 1],
    ['by its arguments, where ids repeat', [refund(small, c1), refund(large, c1)], result(c1), 1],
    ['by its arguments, where an SDK has replaced the id', [refund(small, c1), refund(large)], result(c2), 1],
    ['by the arguments that an SDK started with', [refund({}, c1), about('started', c1), refund(more)], result(), 1],
    ['to the same arguments before similar ones', [refund(), refund(more)], result(), 1],
    ['to a call whose arguments were stripped', [refund(more), refund(large)], result(), 1],
    ['to a call that was given defaults', [refund(), refund(large)], sentBack('refund', more, 'done'), 1],
    [
      'to a call that any source gives similar arguments',
      [refund({ id: 1 }, c1), told('started', 'refund', more, c1), refund(large)],
      result(),
      1,
    ],
    ['to the only call of its tool', [refund(), asked('verify')], other, 1],
    [
      'by the name that the model used',
      [refund(small, { spokenName: 'shop__refund' })],
      sentBack('shop__refund', small, ''),
      1,
    ],
    ['to the last of two that are alike', [refund(), refund()], result(), 2],
    ['to the last that has no result', [refund(), refund(), result()], result(), 1],
    ['to the last call of one answer', inOneAnswer(refund(), refund(large)), sentBack('refund', undefined, ''), 2],
    ['to no call, where two answers fit and differ', [refund(small, c1), refund(large, c1)], bare(c1), 'no call'],
    ['to no call, with neither name nor id', [refund()], bare(), 'no call'],
    ['to no call, with neither name nor id and no model in sight', [started], bare(), 'no call'],
    [
      'to no call, where one has free text and one has not',
      [refund('all'), refund(large)],
      sentBack('refund', small, '', { occurrence: 0 }),
      'no call',
    ],
    ['to the call that returned it', [ran('refund', small, 'done'), ran('refund', small, 'no')], result(), 1],
    [
      'to the call that returned its JSON',
      [ran('refund', small, [1]), ran('refund', small, [2])],
      result({ text: '[1]' }),
      1,
    ],
    ['to the call whose error it quotes', [threw, returned], result({ text: 'Error: Down.' }), 1],
    [
      'to the call that ended with it in the world',
      [made('refund', small, { result: 'done' }), made('refund', small)],
      result(),
      1,
    ],
    ['to a denied call before one that ended otherwise', [denied, ran('refund', small, 'no')], result(), 1],
    ['to an invalid call before one that is running', [invalid, started], result(), 1],
    ['to a call that has returned before one that is running', [returned, refund()], result(), 1],
    ['to a call that has thrown before one that is running', [threw, refund()], result(), 1],
    [
      'to a call that has ended in the world before one that is running',
      [made('refund', small), refund()],
      result(),
      1,
    ],
    ['past a call that only waits for approval', [held, refund()], result(), 2],
    ['to a call with its arguments, though it is not the latest', [refund()], result(old), 1],
    ['to no other call, if it is from before the run', [refund(large)], result(old), 'no call'],
    ['to a new call, if no answer asked for it', [], result(), 'a new call'],
    [
      'to a new call, under an id that no answer used',
      [refund(large, c1), started, result(), told('started', 'verify')],
      sentBack('mail', {}, '', c2),
      'a new call',
    ],
    ['to a new call, with no id, though other calls lack one too', [asked('verify', small)], result(), 'a new call'],
    [
      'to a new call, though another has its name',
      [refund(large), sentBack('refund', large, 'done')],
      result(),
      'a new call',
    ],
    ['to a new call, if its request holds two such results', [result()], result({ occurrence: 2 }), 'a new call'],
    ['to a new call, if it is among the last results under a new id', [result(c1)], result(c2), 'a new call'],
    [
      'to no call, if it is an earlier result under a new id',
      [result(c1)],
      result({ ...c2, isLatest: false }),
      'no call',
    ],
    ['to no call, if it is from before the run and has a new id', [], result({ ...c1, occurrence: 0 }), 'no call'],
    ['to no call, if it is only repeated', [result()], result(), 'no call'],
    [
      'to no call, if it is repeated under its id',
      [asked('verify'), refund(small, c1), result(c1)],
      { ...other, ...c1 },
      'no call',
    ],
    ["to a near fit, if only its text is another's", [refund(), result(), refund(large)], other, 2],
    [
      "to a near fit, if only its text is not another's",
      [refund(), result(), refund(more)],
      result({ text: 'again' }),
      2,
    ],
    [
      'to a near fit, past a call of another tool with that result',
      [asked('verify', small), sentBack('verify', small, 'done'), refund(more)],
      result(),
      2,
    ],
    ['to the same call made again, among others', [refund(), result(), refund(large), refund()], result(), 3],
  ])('%s', belongs(ALL));

  test('by the name that the model asked for, where another tool has run', () => {
    expect(
      ownerOf(
        FAKES,
        [asked('refund_order', small, { spokenName: 'x' }), arrival()],
        sentBack('refund_order', small, ''),
      ),
    ).toBe(1);
  });
});

describe("an SDK's report of a start, or of a call that did not start, goes", () => {
  test.each<Case>([
    ['to the call with its id', [refund(small, c1), refund(small, c2)], about('started', c2), 2],
    ['to the first of two that are alike', [refund(), refund()], started, 1],
    ['to the first that has not started', [refund(), refund(), started], started, 2],
    ['to a call that was asked for with other arguments', [refund(large)], started, 1],
    ['to a new call, where two answers fit and differ', [refund(large), refund({ amount: 1 })], started, 'a new call'],
    ['to a new call, if the first has started', [about('started', c1)], about('started', c1), 'a new call'],
    ['to a new call, if the first has arrived', [arrival()], started, 'a new call'],
    ['to a new call, if the first has a result', [refund(), result()], held, 'a new call'],
    [
      'to a new call, if it starts under the id of one that has a result',
      [refund(small, c1), result(c1)],
      about('started', c1),
      'a new call',
    ],
    [
      "to a call that has a result, if the app's stream tells that it was held",
      [refund(small, c1), result(c1)],
      about('held', c1),
      1,
    ],
    ['to a call that nothing was told of, before a held one', [refund(), refund(), held], started, 2],
    ['to a call that nothing was told of, before an invalid one', [refund(), refund(), invalid], invalid, 2],
    ['to a waiting call before a denied one', [refund(), refund(), denied, held], started, 2],
    ['to a waiting call, with no model in sight', [held], started, 1],
    ['to a waiting call, if it is found invalid', [held], invalid, 1],
    ['to a waiting call with other arguments, by its id', [told('held', 'refund', large, c1)], about('started', c1), 1],
    ['to a new call, if the waiting one has other arguments', [told('held', 'refund', large)], started, 'a new call'],
    ['to a new call, if the first was denied and no model is in sight', [denied], started, 'a new call'],
    ['to a new call, if it is told twice and no model is in sight', [held], held, 'a new call'],
    ['to a new call, if it is told twice under two ids', [about('held', c1)], about('held', c2), 'a new call'],
    ['to the same call, if it is told twice under one id', [about('held', c1)], about('held', c1), 1],
    ['to the same call, if it adds the id', [held], about('held', c1), 1],
    ['to the same call, if the model asked for only one', [refund(), held], denied, 1],
    ['to no call, with an unknown id and no name', [refund()], told('held', '', undefined, c1), 'no call'],
  ])('%s', belongs(ALL));
});

describe("an SDK's report of an end goes", () => {
  test.each<Case>([
    [
      'to a call that has started, before one that has not',
      [refund(small, c1), refund(small, c2), about('started', c2)],
      returned,
      2,
    ],
    ['past a denied call', [refund(), refund(), denied], threw, 2],
    ['to a denied call, if there is no other', [denied], returned, 1],
    ['past a call that has returned', [started, started, returned], threw, 2],
    ['past a call that has thrown', [started, started, threw], returned, 2],
    ['to a call that has arrived', [arrival()], threw, 1],
    ['to a call that has a result, by its id', [refund(small, c1), result(c1)], about('returned', c1), 1],
    ['to a call that has a result, if it has started', [started, result()], returned, 1],
    ['past any other call that has a result', [refund(), result()], returned, 'a new call'],
    [
      'by an id that only an SDK has given',
      [refund(), refund(), started, about('started', c1)],
      told('returned', '', undefined, c1),
      2,
    ],
    ['by an id that only an arrival has given', [arrival(), arrival(small, c1)], about('returned', c1), 2],
    [
      'by its arguments, under an empty id',
      [refund(large, { callId: '' }), refund()],
      about('returned', { callId: '' }),
      2,
    ],
  ])('%s', belongs(ALL));
});

describe('an arrival goes', () => {
  const own = (name: string, args: Asked['args'] = small, rest = {}) => asked(name, args, rest);

  test.each<Case>([
    ['to the call with its id', [refund(small, c1), refund(large, c2)], arrival(small, c2), 2],
    ['to the call with its arguments', [refund(more), refund(), refund(more)], arrival(), 2],
    ['to the first of two that are alike', [refund(), refund()], arrival(), 1],
    ['to the one that an SDK has started', [refund(small, c1), refund(small, c2), about('started', c2)], arrival(), 2],
    ['past a denied call', [refund(), refund(), denied], arrival(), 2],
    ['to a denied call with its arguments, before any other', [refund(), denied, refund(more)], arrival(), 1],
    ['to an invalid call that was asked for', [refund(), invalid], arrival(), 1],
    ['to the last with similar arguments', [refund(large), refund(more), refund(more)], arrival(), 3],
    ['to the first of its tool, if none is similar', [asked('verify'), refund(large), refund(large)], arrival(), 2],
    ['past a call that was left over with other arguments', [refund(large), replied], arrival(), 'a new call'],
    ['to a call that was left over, by its id', [refund(large, c1), replied], arrival(small, c1), 1],
    ['past a call that has arrived', [refund(), arrival()], arrival(), 'a new call'],
    ['past a call that has a result', [refund(), result()], arrival(), 'a new call'],
    [
      "past a call of another of the world's tools, even with its id",
      [asked('verify', small, c1)],
      arrival(small, c1),
      'a new call',
    ],
    ['to a start, with no model in sight', [told('started', 'refund', large)], arrival(), 1],
    ['to a waiting call with its arguments', [held], arrival(), 1],
    ['past a waiting call with other arguments', [told('held', 'refund', large)], arrival(), 'a new call'],
    [
      'to a waiting call with other arguments that the model asked for',
      [refund(large), told('held', 'refund', large)],
      arrival(),
      1,
    ],
    ['past a denied call, with no model in sight', [denied], arrival(), 'a new call'],
    ['to a denied call, by its id', [about('held', c1, { denied: true })], arrival(small, c1), 1],
    ['past an invalid call, with no model in sight', [invalid], arrival(), 'a new call'],
    ['to an invalid call, by its id', [about('invalid', c1)], arrival(small, c1), 1],
    ["to a call of the agent's own tool, by its id", [own('pay', large, c1)], arrival(small, c1), 1],
    ['to a tool that is named after it, and has more values', [own('Re-Fund_Order', { sum: 40, id: 1 })], arrival(), 1],
    ['to a tool that is named after it, and has fewer values', [own('refund_order', { sum: 40 })], arrival(more), 1],
    [
      'past a tool that is named after it, and has other values',
      [own('refund_order', { sum: 40, id: 1 })],
      arrival(more),
      'a new call',
    ],
    ['past a tool whose name has a digit in between', [own('re2fund', { sum: 40 })], arrival(), 'a new call'],
    ['to a tool that is named after it, and takes free text', [own('refund_order', 'all')], arrival(), 1],
    ['to any tool with its arguments', [own('mail', large), own('pay')], arrival(), 2],
    ['past a tool that only shares a value', [own('pay', { sum: 40 })], arrival(), 'a new call'],
    ['past a tool that only shares its lack of arguments', [own('pay', {})], arrival({}), 'a new call'],
    ['to a tool that the model made up', [own('mail', large), own('rfnd', large, { isOffered: false })], arrival(), 2],
    ['past an own tool that only an SDK has told of', [told('started', 'pay', small)], arrival(), 'a new call'],
  ])('%s', belongs(FAKES));

  test('past an observed call of another tool', () => {
    const tools = Object.assign(new Map(FAKES.tools), { observesAll: true as const });
    expect(ownerOf({ ...FAKES, tools }, [own('refund_order')], arrival())).toBe('a new call');
    expect(ownerOf(OBSERVED, [refund()], arrival())).toBe(1);
  });
});

test('a call that arrives again under its id is from the answer that asked for it', () => {
  const [first, second] = [refund(small, c1), asked('verify', {}, c1)];
  const again = [arrival(small, c1), arrival(), arrival(small, c2)];
  const { calls } = tableOf(
    FAKES,
    first,
    second,
    arrival(small, c1),
    made('verify', {}, c1),
    refund(large),
    arrival(large),
    again,
  );
  expect(calls.map(({ response }) => response === first.answer)).toEqual([true, false, false, true, false, false]);
  expect(calls.slice(-2).map(({ response }) => response)).toEqual([undefined, undefined]);
});

describe('a call keeps the name that the model used', () => {
  test.each<[string, CallContext, Events, string]>([
    [
      "if an SDK has another for the world's tool",
      OBSERVED,
      [refund(small, c1), told('started', 'shop__refund', small, c1)],
      'refund',
    ],
    [
      'if that is the name that an SDK gives too',
      ALL,
      [refund(small, { ...c1, spokenName: 'pay' }), told('started', 'pay', small, c1)],
      'refund',
    ],
    ['if a report gives no name', ALL, [refund(small, c1), told('started', '', small, c1)], 'refund'],
    ['if a result has a name and no call', ALL, [refund(small, c1), sentBack('tool', undefined, '', c1)], 'refund'],
    ['if nothing has started', ALL, [refund(small, c1), told('held', 'verify', small, c1)], 'refund'],
    [
      'if it has started under that name',
      ALL,
      [refund(small, c1), about('started', c1), sentBack('verify', small, '', c1)],
      'refund',
    ],
    ['if only reports tell of it', OBSERVED, [about('held', c1), told('started', 'pay', small, c1)], 'refund'],
    [
      "unless another of the world's tools starts",
      OBSERVED,
      [refund(small, c1), told('started', 'verify', undefined, c1)],
      'verify',
    ],
    [
      'unless the model made that name up',
      ALL,
      [asked('rfnd', small, { ...c1, isOffered: false }), told('started', 'refund', undefined, c1)],
      'refund',
    ],
  ])('%s', (_, context, events, name) => {
    expect(tableOf(context, events).calls.map((call) => call.name)).toEqual([name]);
  });
});
