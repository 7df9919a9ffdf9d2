import type { LoggedCall } from '../../src/core/calls/logged-call';
import { FaultSchedule } from '../../src/core/tools/fault-schedule';
import type { CompiledFault, ToolFault } from '../../src/core/tools/faults';
import { wireFault } from './support';

const toolFault = (parts: Partial<ToolFault> = {}): ToolFault => ({
  tool: 'refund',
  args: {},
  on: 1,
  afterWrite: false,
  stallMs: 0,
  error: 'Down.',
  ...parts,
});

/** A step is a request, as in `pay POST /a`, or a tool's name with an id. Gives the index of the fault that each met. */
function play(faults: CompiledFault[], steps: string[], fires = true) {
  const schedule = new FaultSchedule(faults);
  const met = steps.map((step, at) => {
    const [name = '', second = '', path] = step.split(' ');
    const request = path === undefined ? undefined : { method: second, path, isWrite: second !== 'GET' };
    const call = { number: at + 1, name, args: { id: second } } as unknown as LoggedCall;
    const due = request ? schedule.dueOnRequest(name, request) : schedule.dueOn(call);
    if (due && fires) schedule.fire(due, request ?? call.number);
    return due ? faults.indexOf(due) : '-';
  });
  return { met: met.join(''), unfired: schedule.describeUnfired() };
}

test.each<[string, CompiledFault[], string[], string]>([
  ['the first call of its tool', [toolFault()], ['lookup', 'pay POST /a', 'refund', 'refund'], '--0-'],
  ['the calls that it lists', [toolFault({ on: [1, 3] })], ['refund', 'refund', 'refund'], '0-0'],
  ['every call', [toolFault({ on: 'every' })], ['refund', 'refund'], '00'],
  ['a call with its arguments', [toolFault({ args: { id: 'b' } })], ['refund a', 'refund b'], '-0'],
  ['its call, counting those that another fault met', [toolFault(), toolFault({ on: 2 })], ['refund', 'refund'], '01'],
  ['the first request to its service', [wireFault()], ['pay', 'mail GET /a', 'pay GET /a', 'pay GET /a'], '--0-'],
  ['the first write, if it is after the write', [wireFault({ afterWrite: true })], ['pay GET /a', 'pay PUT /a'], '-0'],
  ['a request that fits', [wireFault({ request: 'GET /b', afterWrite: true })], ['pay GET /a', 'pay GET /b'], '-0'],
])('a fault is due on %s', (_, faults, steps, met) => expect(play(faults, steps)).toEqual({ met, unfired: [] }));

test.each<[CompiledFault, string[], string]>([
  [toolFault(), ['pay GET /a'], 'call 1 of refund never fired: the agent made 0 such calls'],
  [toolFault({ on: 'every' }), [], 'every call of refund never fired: the agent made 0 such calls'],
  [toolFault({ on: [1, 2, 3] }), ['refund'], 'calls 2, 3 of refund never fired: the agent made 1 such call'],
  [toolFault({ args: { id: 'b' } }), [], 'call 1 of refund with { id: "b" } never fired: the agent made 0 such calls'],
  [wireFault(), [], 'request 1 to pay never fired: the app made 0 such requests'],
  [wireFault({ on: 2 }), ['pay GET /a'], 'request 2 to pay never fired: the app made 1 such request'],
  [
    wireFault({ request: 'PUT /a' }),
    [...'aabcdef'].map((name) => `pay GET /${name}`),
    'request 1 of PUT /a to pay never fired: the app made 0 such requests. It sent GET /a, GET /b, GET /c, GET /d, GET /e',
  ],
])('a fault that was never due is reported (%#)', (fault, steps, text) =>
  expect(play([fault], steps).unfired).toEqual([`the fault on ${text}`]),
);

test.each<[CompiledFault, string, string]>([
  [toolFault(), 'refund', 'call 1 of refund never fired: that call failed first, in the tool'],
  [toolFault({ on: 'every' }), 'refund', 'every call of refund never fired: that call failed first, in the tool'],
  [wireFault(), 'pay PUT /a', 'request 1 to pay never fired: that request failed first, in the service'],
])('a fault that was due and did not fire is reported (%#)', (fault, step, text) =>
  expect(play([fault], [step], false).unfired).toEqual([`the fault on ${text} or by another fault`]),
);

test('of two faults on one call, the second is reported', () =>
  expect(play([toolFault(), toolFault()], ['refund'])).toEqual({ met: '0', unfired: [expect.any(String)] }));

test('a fault on every call need fire only once', () =>
  expect(play([toolFault(), toolFault({ on: 'every' })], ['refund', 'refund'])).toEqual({ met: '01', unfired: [] }));

test('a fault that is not in the schedule fires none that is', () => {
  const schedule = new FaultSchedule([toolFault({ on: 'every' })]);
  schedule.fire(toolFault(), 1);
  expect(schedule.describeUnfired()).toHaveLength(1);
});
