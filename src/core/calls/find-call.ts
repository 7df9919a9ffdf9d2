// Which of the calls so far an event is about. Ids may be absent, repeated, or replaced by an SDK's own.
import { equalJson } from '../../util/json/equal-json';
import { isRecord, type Json } from '../../util/json/json';
import { matches } from '../diff/matches';
import type { Arrived, CallReference } from './call-events';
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
export function bestFitting(
  open: readonly CallFacts[],
  reference: CallReference,
  isIdKnown: boolean,
): readonly CallFacts[] {
  const withId = isIdKnown ? open.filter((call) => hasId(call, reference)) : open;
  const named = withId.filter((call) => hasName(call, reference));
  const same = named.filter((call) => hasArgumentsOf(call, reference));
  if (same.length > 0) return same;
  // Under a known id, the app may have repaired the name, or the API gives none.
  const loose = [named.filter((call) => overlaps(call, reference)), named, isIdKnown ? withId : []];
  const found = loose.find((calls) => calls.length > 0) ?? [];
  return found.every(({ answer }) => answer === found[0]?.answer) ? found : [];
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
  return (
    named.find((call) => hasArgumentsOf(call, arrival)) ??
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
