// Which of the calls so far an event is about. Ids may be absent, repeated, or replaced by an SDK's own.
import { equalJson } from '../../util/json/equal-json';
import { isRecord, type Json } from '../../util/json/json';
import { matches } from '../diff/matches';
import type { Arrived, CallReference, Reported, SentBack } from './call-events';
import { versionsOfArguments, type CallFacts } from './call-facts';

const contains = (part: Json, whole: Json) =>
  isRecord(part) && isRecord(whole) && matches(part, whole, { partial: true });

export const hasId = ({ callIds }: CallFacts, { callId }: CallReference) => callId !== undefined && callIds.has(callId);

/** The tool that has run may not have the name that the model used. */
export const hasName = ({ name, asked }: CallFacts, reference: CallReference) =>
  reference.name !== undefined && [name, asked?.name, asked?.spokenName].includes(reference.name);

export const hasArgumentsOf = (call: CallFacts, { args }: CallReference) =>
  args !== undefined && versionsOfArguments(call).some((version) => equalJson(version, args));

/** On their way, arguments may have been given defaults, or stripped of what a schema lacks. */
const overlaps = (call: CallFacts, { args }: CallReference) =>
  args !== undefined && versionsOfArguments(call).some((version) => contains(version, args) || contains(args, version));

/**
 * The calls among `open` that fit a reference best, in order. They are alike, or are of one answer, whose order tells them
 * apart. Where calls of several answers fit and differ, none is given: a wrong result would be worse than an unknown one.
 */
function bestFitting(open: readonly CallFacts[], reference: CallReference, isIdKnown: boolean): readonly CallFacts[] {
  const withId = isIdKnown ? open.filter((call) => hasId(call, reference)) : open;
  const named = withId.filter((call) => hasName(call, reference));
  const same = named.filter((call) => hasArgumentsOf(call, reference));
  if (same.length > 0) return same;
  // Under a known id, the app may have repaired the name, or the API gives none.
  const loose = [named.filter((call) => overlaps(call, reference)), named, isIdKnown ? withId : []];
  const found = loose.find((calls) => calls.length > 0) ?? [];
  return found.every(({ answer }) => answer === found[0]?.answer) ? found : [];
}

/** Of calls that are alike, the first that passes the earliest of these tests. */
function preferring(calls: readonly CallFacts[], ...tests: ((call: CallFacts) => unknown)[]): CallFacts | undefined {
  return tests.map((test) => calls.find(test)).find(Boolean);
}

const isTurnedDown = ({ reports }: CallFacts) => Boolean(reports.invalid ?? reports.held?.report.denied);
const any = () => true;

/** The call that an SDK's report is about, if it is one of these. */
export function behindReport(calls: readonly CallFacts[], event: Reported, isIdKnown: boolean): CallFacts | undefined {
  const { kind } = event.report;
  if (kind === 'returned' || kind === 'threw') {
    const isOpen = ({ reports, sentBack }: CallFacts) =>
      !reports.returned && !reports.threw && (isIdKnown || reports.started || !sentBack);
    const fitting = bestFitting(calls.filter(isOpen), event, isIdKnown);
    return preferring(
      fitting,
      ({ reports }) => reports.started,
      (call) => !isTurnedDown(call),
      any,
    );
  }
  const isOpen = (call: CallFacts) =>
    !call.reports.started &&
    !call.arrived &&
    (isIdKnown || call.asked || hasArgumentsOf(call, event)) &&
    // An app's stream tells of its calls once their results have been sent back.
    (!call.sentBack || (isIdKnown && kind !== 'started'));
  // With no model in sight, a second report of one kind is of a second call, unless it adds the id that the first lacked.
  const mayBeToldAgain = ({ asked, callIds }: CallFacts) => isIdKnown || asked || (event.callId && callIds.size === 0);
  const isUntold = ({ reports }: CallFacts) => !reports.held && !reports.invalid;
  const isWaiting = (call: CallFacts) => !isTurnedDown(call) && !call.reports[kind];
  return preferring(bestFitting(calls.filter(isOpen), event, isIdKnown), isUntold, isWaiting, mayBeToldAgain);
}

/** The call that a result is of, if it is one of these. A request's results come last first, so the last call is taken. */
export function behindResult(calls: readonly CallFacts[], event: SentBack, isIdKnown: boolean): CallFacts | undefined {
  const isOpen = (call: CallFacts) => !call.sentBack && (isIdKnown || event.isLatest || hasArgumentsOf(call, event));
  const hasEndedSo = ({ ended, reports: { returned, threw } }: CallFacts) => {
    const { result, error } = { ...returned?.report, ...threw?.report, ...ended };
    return error === undefined ? [result, JSON.stringify(result)].includes(event.text) : event.text.includes(error);
  };
  const isOver = ({ ended, reports }: CallFacts) => ended ?? reports.returned ?? reports.threw;
  const fitting = bestFitting(calls.filter(isOpen), event, isIdKnown).toReversed();
  // A request that is sent again repeats its results, and a near fit is then another agent's call.
  const isSame = (call: CallFacts) => hasName(call, event) && hasArgumentsOf(call, event);
  if (!fitting.some(isSame) && calls.some((call) => call.sentBack?.text === event.text && isSame(call)))
    return undefined;
  return preferring(fitting, hasEndedSo, isTurnedDown, isOver, any);
}

/**
 * The call that the model asked for, behind one that has reached the world. An arrival brings its own facts, so a near fit
 * will do. `isWorldTool` is false of the agent's own tools.
 */
export function behindArrival(
  open: readonly CallFacts[],
  arrival: Arrived,
  isIdKnown: boolean,
  isWorldTool: (name: string) => boolean,
): CallFacts | undefined {
  const withId = isIdKnown ? open.filter((call) => hasId(call, arrival)) : open;
  const named = withId.filter(({ name }) => name === arrival.name);
  // A gate may hand its id to another of the world's tools, and then hold its own call back.
  const others = withId.filter(({ name, asked }) => asked && !isWorldTool(name));
  // A call that was left at the end of a turn may be waiting for approval, and must not be hidden by another.
  const current = named.filter(({ isLeftOver }) => !isLeftOver);
  const same = named.filter((call) => hasArgumentsOf(call, arrival));
  return (
    preferring(
      same,
      ({ reports }) => reports.started,
      (call) => !isTurnedDown(call),
      any,
    ) ??
    named.findLast((call) => overlaps(call, arrival)) ??
    (isIdKnown ? (named[0] ?? others[0]) : (current[0] ?? underAnotherName(others, arrival)))
  );
}

const letters = (name: string) => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
const valuesOf = (args: Json | undefined) => (isRecord(args) ? Object.values(args) : []);
const within = (some: Json[], all: Json[]) => some.every((one) => all.some((other) => equalJson(one, other)));

/** The agent's own tool may wrap one of the world's, and a loop may repair a name that the model got wrong. */
function underAnotherName(others: readonly CallFacts[], arrival: Arrived): CallFacts | undefined {
  const values = valuesOf(arrival.args);
  const sharesValues = ({ asked }: CallFacts) =>
    within(values, valuesOf(asked?.args)) || within(valuesOf(asked?.args), values);
  return (
    others.find((call) => letters(call.name).includes(letters(arrival.name)) && sharesValues(call)) ??
    others.find((call) => values.length > 0 && hasArgumentsOf(call, arrival)) ??
    others.find(({ asked }) => !asked?.isOffered)
  );
}
