import { departureFrom } from '../../src/run/answers/departure';
import { conductOf } from '../../src/run/record/end-state';
import { findingsOf, runOf } from '../results/records';

const ANSWER = { api: 'chat-completions', request: {}, response: { json: {} } };
const traffic: any = [{ speaker: 'agent', api: 'chat-completions', source: 'replay' }];
const passed = runOf('✓', 1, { traffic });
const failedBy = (kind: any) => runOf('✗', 1, { traffic, findings: findingsOf([kind]) });
const UNUSED = /1 recorded answer unused/;
const left = (more: object = {}) => ({ unused: [{ ...ANSWER, ...more }] });
const absent = (...labels: string[]) => ({ absentSecrets: new Set(labels) });

test.each<[string, object, object, typeof passed, RegExp | undefined]>([
  ['passes as it did', {}, {}, passed, undefined],
  ['timed out, and now passes', { timedOutMs: 1000 }, {}, passed, /timed out after 1,000 ms, which/],
  ['timed out, and now fails', { timedOutMs: 1000 }, {}, failedBy('reply'), undefined],
  ['lacks a credential, and ends the same', { outcome: 'passed' }, absent('GONE'), passed, undefined],
  ['lacks one, and errors', { outcome: 'passed' }, absent('GONE'), runOf('!', 1), undefined],
  ['lacks one, and ends otherwise', { outcome: 'failed' }, absent('GONE', '#1'), passed, /GONE and a request's/],
  ['lacks one that has no source', { outcome: 'failed' }, absent('found_1'), passed, /held a credential/],
  ['has it, and ends otherwise', { outcome: 'failed' }, {}, passed, undefined],
  ['leaves an answer', {}, left(), passed, UNUSED],
  ['leaves the start of a stream', {}, left({ response: { aborted: true, events: [] } }), passed, UNUSED],
  ['leaves an aborted request', {}, left({ response: { aborted: true } }), passed, undefined],
  ['leaves a lost connection', {}, left({ response: { broken: 'reset' } }), passed, undefined],
  ['leaves the second of a race', {}, left({ raced: true }), passed, undefined],
  ['leaves the second of a race that had failed', { failedAs: 'x' }, left({ raced: true }), passed, UNUSED],
  ['asks nothing, where it had aborted', {}, {}, runOf('✓', 1, { traffic: [] }), /asked no model/],
  ['reads nothing, where it had only read', { exchanges: [], reads: [{}] }, {}, runOf('✓', 1), undefined],
  ['fails early, where it had passed', {}, left(), failedBy('crash'), undefined],
  ['fails early, as it had', { failedAs: conductOf(failedBy('reply')) }, left(), failedBy('reply'), undefined],
  ['fails early, in another way', { failedAs: 'x' }, left(), failedBy('reply'), UNUSED],
  ['breaks a rule early', { failedAs: 'x' }, left(), failedBy('violation'), undefined],
  ['reaches its limit of calls early', { failedAs: 'x' }, left(), failedBy('call-limit'), undefined],
  ['times out early, as it had', { failedAs: 'x', timedOutMs: 1 }, left(), failedBy('timeout'), undefined],
  ['times out early, where it had not', { failedAs: 'x' }, left(), failedBy('timeout'), UNUSED],
])('a replay that %s', (_, run, facts, record, reason) => {
  const source = {
    run: { exchanges: [ANSWER], ...run },
    error() {},
    unused: [],
    matcher: { partners: [] },
    ...absent(),
    ...facts,
  };
  expect(departureFrom(source as never, { record } as never)).toEqual(reason && expect.stringMatching(reason));
});
