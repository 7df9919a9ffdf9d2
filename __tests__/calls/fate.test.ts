import type { CallContext } from '../../src/core/calls/call-context';
import { looksLikeFailure } from '../../src/core/calls/fate';
import { ALL, FAKES, OBSERVED, REAL, REMOTE, UNREADABLE, callsOf, failed, tableOf, toolsOf } from './events';
import { asked, connected, made, misfit, ran, sentBack, told, wrote, type Events } from './events';

const NOT_OFFERED = 'The model asked for this call, but the tool was not offered.';
const NOT_PASSED_ON = 'The model asked for this call, but the agent did not pass it on.';
const HELD = {
  status: 'invalid',
  error: 'The model asked for this call, and it was held back at its approval gate.',
  mayBeHeld: true,
};

/** All that the table concludes of a run's last call. */
function fateOf(context: CallContext, ...events: Events) {
  const { record, mayBeHeld, isAnsweredElsewhere, mistake } = callsOf(context, events).at(-1)!;
  const { status, unknown, result, error, fault } = record;
  return { status, unknown, result, error, fault, mistake, isAnsweredElsewhere, ...(mayBeHeld && { mayBeHeld }) };
}

const call = asked('refund');
const unoffered = asked('refund', {}, { isOffered: false });
const unreadable = asked('refund', '{', UNREADABLE);
const [started, held] = [told('started', 'refund', {}), told('held', 'refund', {})];
const denied = told('held', 'refund', {}, { denied: true });
const threw = told('threw', 'refund', {}, { error: 'Down.' });
const invalid = told('invalid', 'refund', {}, { error: 'No such field.' });
const result = (text = 'done', mark?: 'ok' | 'failed' | 'denied') => sentBack('refund', {}, text, { mark });

describe('a call that has reached the world', () => {
  const [arrived, checked] = made('refund');

  test.each<[string, Events, object]>([
    ['is ok once it has returned', made('refund', {}, { result: 'no' }), { status: 'ok', result: 'no' }],
    ['is an error once it has thrown', made('refund', {}, { error: '' }), { status: 'error', error: '' }],
    [
      'names the fault that made it fail',
      made('refund', {}, { error: 'Down.', fault: 'before-write' }),
      { status: 'error', error: 'Down.', fault: 'before-write' },
    ],
    ['has no known outcome while it waits', [arrived], { status: 'ok', unknown: 'outcome' }],
    ['has no known outcome while it runs', [arrived, checked], { status: 'ok', unknown: 'outcome' }],
    [
      'is invalid if its schema refuses it',
      [arrived, { kind: 'checked', call: arrived, problem: 'Bad.' }],
      { status: 'invalid', error: 'Bad.' },
    ],
    ['ends as the world saw, whatever the model is told', [made('refund'), result('no', 'failed')], { status: 'ok' }],
  ])('%s', (_, events, expected) => expect(fateOf(FAKES, events)).toEqual(expected));
});

describe('"failed"', () => {
  test.each([
    ['yes', { status: 'ok', result: 'yes' }],
    ['no', { status: 'error', result: 'no', error: 'no' }],
    [{ is: 'no' }, { status: 'error', result: { is: 'no' }, error: '{"is":"no"}' }],
    [undefined, { status: 'ok' }],
  ])('says whether the result %j is an error', (returned, expected) => {
    expect(fateOf({ ...FAKES, failed }, made('refund', {}, { result: returned }))).toEqual(expected);
  });

  test('is given the name of the tool', () => {
    const world: CallContext = { ...FAKES, failed: ({ name }) => name === 'refund' };
    expect(fateOf(world, made('refund', {}, { result: 1 })).status).toBe('error');
  });

  test('makes a call an error, and a mistake in the test, if it reads what it is not given', () => {
    const mistake = `The world's "failed", for refund, reads "ok", but it is given { name, result }. Write ({ result }) => result.ok …`;
    const world = { ...FAKES, failed: (given: object) => (given as { ok?: boolean }).ok === false };
    expect(fateOf(world, made('refund', {}, { result: 1 }))).toEqual({
      status: 'error',
      result: 1,
      error: mistake,
      mistake,
    });
  });
});

describe("a call of one of the world's tools that has not reached it", () => {
  const stayed = { status: 'invalid', error: NOT_PASSED_ON, mayBeHeld: true };
  const elsewhere = { ...stayed, isAnsweredElsewhere: true };
  const answered = { ...elsewhere, error: 'It never reached the world: another tool answered it, with "done"' };
  const holds = connected('refund');

  test.each<[string, Events, object]>([
    ['may have run in a tool of the agent', [call], { ...stayed, unknown: 'ran' }],
    [
      'may have run, though the agent holds another tool',
      [connected('verify'), made('verify'), call],
      { ...stayed, unknown: 'ran' },
    ],
    ['has not run, if the agent holds that tool', [holds, call], stayed],
    ['has not run, if the agent has called that tool', [made('refund'), call], stayed],
    ["has its gate's answer, if the agent has called that tool", [made('refund'), call, result()], stayed],
    ['was answered elsewhere, if it has a result', [call, result()], { ...answered, unknown: 'ran' }],
    ['was answered elsewhere, though the agent holds that tool', [holds, call, result()], answered],
    ['was answered elsewhere, if an SDK has started it', [call, started], { ...elsewhere, unknown: 'ran' }],
    [
      'was answered elsewhere, if it started after it was held',
      [call, held, started],
      { ...elsewhere, unknown: 'ran' },
    ],
    ['was answered elsewhere, if only its result was seen', [result()], { ...answered, unknown: 'ran' }],
    [
      'was answered elsewhere, if an SDK has started it beside a call that arrived',
      [made('refund'), call, started],
      elsewhere,
    ],
    ['was held, if an SDK says so', [call, held], HELD],
    ["has its gate's answer, if an SDK held it and it has a result", [call, held, result()], stayed],
    [
      'is invalid, if its arguments are no JSON',
      [unreadable],
      { status: 'invalid', error: `${NOT_PASSED_ON} No JSON.` },
    ],
    [
      'is invalid, if its schema refuses it',
      misfit(call),
      { status: 'invalid', error: `${NOT_PASSED_ON} Bad amount.` },
    ],
    [
      "is invalid, if its schema refuses it and an SDK has started the world's tool",
      [holds, misfit(call), started],
      { status: 'invalid', error: `${NOT_PASSED_ON} Bad amount.` },
    ],
    ['is invalid, if the tool was not offered', [unoffered], { status: 'invalid', error: NOT_OFFERED }],
    [
      'is invalid, if the agent holds the tool and did not offer it',
      [holds, unoffered, result()],
      { status: 'invalid', error: NOT_OFFERED },
    ],
    [
      'is invalid, if the agent has called the tool and no longer offers it',
      [made('refund'), unoffered, result()],
      { status: 'invalid', error: NOT_OFFERED },
    ],
    [
      'may have run, if it was not offered and has a result',
      [unoffered, result()],
      { ...stayed, error: NOT_OFFERED, unknown: 'ran' },
    ],
  ])('%s', (_, events, expected) => expect(fateOf(REAL, events)).toEqual(expected));

  test('is concluded anew once the agent turns out to hold the tool', () => {
    const statusAfter = (...events: Events) => tableOf(REAL, call, result(), events).calls[0]?.record.unknown;
    expect([statusAfter(), statusAfter(holds), statusAfter(made('refund'))]).toEqual(['ran', undefined, undefined]);
  });
});

describe('a call that the app makes by itself', () => {
  const noResult = {
    status: 'invalid',
    error: 'The model asked for this call, but no result was seen.',
    unknown: 'ran',
  };
  const unseen = { ...noResult, mayBeHeld: true };
  const open = { status: 'ok', unknown: 'outcome' };
  const retold = (isError: boolean) => ({ kind: 'retold', call: 1, text: 'Oops', isError }) as const;

  test.each<[string, Events, object]>([
    ['may have run, if it was only asked for', [call], unseen],
    ['may have run, if it was not offered', [unoffered], { ...unseen, error: NOT_OFFERED }],
    ['may have run and was not held, if its arguments are no JSON', [unreadable], { ...noResult, error: 'No JSON.' }],
    ['has probably failed, if it wrote and has no result', [call, wrote([1])], { ...unseen, status: 'error' }],
    ['has run, if it has started', [call, started], open],
    ['has run, if it started after it was held', [call, held, started], open],
    [
      'has no known outcome, if only its result was seen',
      [call, result()],
      { ...open, result: 'done', mayBeHeld: true },
    ],
    ['has its JSON result as data', [call, started, result('{"id":1}')], { ...open, result: { id: 1 } }],
    ['is ok, if the API marks it so', [call, result('done', 'ok')], { status: 'ok', result: 'done', mayBeHeld: true }],
    [
      'is ok, if it has returned after it was held',
      [call, held, ran('refund', {}, 'done')],
      { status: 'ok', result: 'done' },
    ],
    ['is ok, if it has returned', [call, ran('refund', {}, 'done')], { status: 'ok', result: 'done' }],
    ['is ok, if only its return was seen', [told('returned', 'refund', {})], { status: 'ok' }],
    ['has the result that the model was told', [ran('refund', {}, 'all'), result()], { status: 'ok', result: 'done' }],
    ['is an error, if it has thrown', [call, threw], { status: 'error', error: 'Down.' }],
    ['has the error that the model was told', [call, threw, result('Sorry')], { status: 'error', error: 'Sorry' }],
    [
      'failed or was held, if the API marks it as failed',
      [call, result('Down.', 'failed')],
      { status: 'error', error: 'Down.', mayBeHeld: true },
    ],
    ['was held, if it waits for approval', [call, held], HELD],
    ['was held, if an SDK has denied it', [call, denied, result()], HELD],
    ['was held, if the API marks it as denied', [call, result('No.', 'denied')], HELD],
    [
      'may have run, if it waited and then has a result',
      [call, held, result()],
      { status: 'ok', unknown: 'ran', result: 'done', mayBeHeld: true },
    ],
    ['is invalid, if an SDK says so', [call, invalid, result()], { status: 'invalid', error: 'No such field.' }],
    [
      'has failed after its write, if a fault says so',
      [call, result(), retold(true)],
      { status: 'error', error: 'Oops', fault: 'after-write' },
    ],
    ['has the text that a fault has planted', [call, started, result(), retold(false)], { ...open, result: 'Oops' }],
  ])('%s', (_, events, expected) => {
    expect(fateOf(ALL, events)).toEqual(expected);
    expect(fateOf(OBSERVED, events)).toEqual(expected);
  });

  test.each([
    ['yes', { status: 'ok', result: 'yes' }],
    ['no', { status: 'error', result: 'no', error: 'no' }],
  ])('has a known outcome, if "failed" reads its result %j', (text, expected) => {
    expect(fateOf({ ...ALL, failed }, call, started, result(text))).toEqual(expected);
  });

  test('may have been held though it ran, if the gate may be inside the tool', () => {
    const world = { ...ALL, hasOwnGate: true };
    expect(fateOf(world, ran('refund', {}, 'Ask'))).toEqual({ status: 'ok', result: 'Ask', mayBeHeld: true });
    expect(fateOf(world, started)).toEqual({ ...open, mayBeHeld: true });
  });

  test('of a tool with no code may have been held', () => {
    expect(fateOf({ ...REAL, tools: toolsOf({ refund: REMOTE }) }, call)).toEqual({ status: 'ok', mayBeHeld: true });
  });

  test.each<[string, object, Events, string | undefined]>([
    ['is ok once it is asked for', REMOTE, [call], undefined],
    ['is not, if it was not offered', REMOTE, [unoffered], 'ran'],
    ['is not, if its arguments are no JSON', REMOTE, [unreadable], 'ran'],
    ['is not, if it has only started', REMOTE, [started], 'outcome'],
    ["is not, if it is a provider's", { ...REMOTE, provided: { kind: 'bash' } }, [call], 'ran'],
  ])('of a tool with no code %s', (_, own, events, unknown) => {
    const fate = fateOf({ ...REAL, tools: toolsOf({ refund: own }) }, events);
    expect([fate.status, fate.unknown]).toEqual([unknown === 'ran' ? 'invalid' : 'ok', unknown]);
  });
});

test.each<unknown>([
  { error: 'x' },
  { errors: ['x'] },
  { isError: true },
  { success: false },
  { ok: false },
  { status: 'error' },
  { status: 'failed' },
  '{"ok":false}',
  'Error: down',
  '[TypeError] x',
  'Failed to pay',
])('%j looks like a failure', (value) => expect(looksLikeFailure(value)).toBe(true));

test.each<unknown>([
  {},
  { error: null, errors: [], isError: false, success: true, ok: true, status: 'paid' },
  { errors: 'none' },
  'No error was found',
  'Errors: 0',
  ['error'],
  null,
  undefined,
])('%j does not look like a failure', (value) => expect(looksLikeFailure(value)).toBe(false));
