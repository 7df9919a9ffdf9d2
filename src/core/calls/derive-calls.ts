import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { matches } from '../diff/matches';
import { isObserved } from '../tools/compile-tools';
import type { CallContext } from './call-context';
import type { CallLog } from './call-events';
import { versionsOfArguments, type CallFacts, type Moment } from './call-facts';
import { fateOfArrived, fateOfDropped, fateOfObserved, type Fate } from './fate';
import { GroupedEvents } from './group-events';
import { isCallOf, type LoggedCall } from './logged-call';

/** What a log shows of a world's calls. */
export interface CallTable {
  /** By their numbers. */
  calls: readonly LoggedCall[];
  /** Asked for, and neither made nor given up yet. Their numbers follow those of `calls`, and may change. */
  pending: readonly LoggedCall[];
  /** The calls that the app makes by itself, and that may be running. */
  active: readonly LoggedCall[];
  /** The tools that the model has called, and that the world neither has nor observes. */
  unknownTools: readonly string[];
  now: Moment;
}

/** A log only grows, so each derivation goes on from the last, and writes anew only the rows that have changed. */
const earlier = new WeakMap<CallLog, { grouped: GroupedEvents; table: CallTable & { calls: LoggedCall[] } }>();

/** The table of calls. It depends on nothing but the log and the world's definition, and holds until the log grows. */
export function deriveCalls(log: CallLog, context: CallContext): CallTable {
  const { grouped = new GroupedEvents(context.tools, context.start), table: last } = earlier.get(log) ?? {};
  if (last?.now.index === log.length - 1) return last;
  const { numbered, changed, connected, reached } = grouped;
  const toolsHeld = connected.size + reached.size;
  grouped.read(log);
  // What became of a call that did not arrive turns on whether the agent holds its tool.
  if (connected.size + reached.size > toolsHeld) for (const facts of numbered) if (!facts.arrived) changed.add(facts);
  const calls = last?.calls ?? [];
  for (const facts of changed)
    if (facts.number) calls[facts.number - 1] = describe(facts, facts.number, context, grouped);
  changed.clear();

  const unnumbered = [...grouped.unnumbered];
  const isUnknown = (facts: CallFacts) => grouped.isOfUnknownTool(facts);
  const pending = unnumbered.filter((facts) => !isUnknown(facts));
  const table = {
    calls,
    pending: pending.map((facts, at) => describe(facts, calls.length + at + 1, context, grouped)),
    active: [...grouped.active].flatMap(({ number = 0 }) => calls[number - 1] ?? []),
    unknownTools: [...new Set(unnumbered.filter(isUnknown).map(({ name }) => name))],
    now: grouped.now,
  };
  earlier.set(log, { grouped, table });
  return table;
}

function fateOf(facts: CallFacts, context: CallContext, { connected, reached }: GroupedEvents): Fate {
  if (facts.arrived) return fateOfArrived(facts, context.failed);
  if (isObserved(context.tools, facts.name)) return fateOfObserved(facts, context);
  const hasCalledTool = reached.has(facts.name);
  return fateOfDropped(facts, { hasCalledTool, holdsTool: hasCalledTool || connected.has(facts.name) });
}

function describe(facts: CallFacts, number: number, context: CallContext, grouped: GroupedEvents): LoggedCall {
  const { name, asked, arrived, checked, ended, reports, sentBack, writes, sent, began, finished } = facts;
  const { mayBeHeld = false, isAnsweredElsewhere, mistake, ...ending } = fateOf(facts, context, grouped);
  const versions = versionsOfArguments(facts);
  const [args = {}] = versions;
  const alias = name === asked?.name ? asked.alias : undefined;
  const mayHaveRun = ending.status !== 'invalid' || ending.unknown === 'ran';
  // An app may repair arguments that are no JSON. A custom tool's are free text.
  const asAsked = asked?.problem === undefined ? versions[0] : versions.find((version) => isRecord(version));
  const readable = asStarted(asAsked, reports.started?.args);
  const unchecked = readable === undefined ? undefined : { args: readable, asJson: readable as JsonObject };
  const valid = checked?.valid ?? (arrived ? undefined : unchecked);
  const isObservedCall = !arrived && isObserved(context.tools, name);
  const isNamed = ({ tool, args: pattern }: CallContext['blocked'][number]) =>
    isCallOf({ name, alias }, tool) && (pattern === undefined || matches(pattern, args, { partial: true }));
  const [changes, patches] = [writes.flatMap((write) => write.changes), writes.flatMap((write) => write.patches)];
  const wireFaults = sent.flatMap(({ wireFault }) => wireFault ?? []);
  return {
    number,
    name,
    alias,
    args,
    ...(valid && mayHaveRun && { valid }),
    record: Object.freeze({ number, name, args, changes: Object.freeze(changes), patches, ...ending }),
    mayBeHeld,
    isExpected: (mayBeHeld || (!mayHaveRun && !arrived)) && context.blocked.some(isNamed),
    ...(arrived && !ended && checked?.problem === undefined && { progress: checked ? 'running' : 'queued' }),
    ...(isObservedCall && { observed: { isOpen: !sentBack && Object.keys(reports).every(isStart) } }),
    isAnsweredElsewhere,
    facts,
    began,
    finished,
    response: facts.answer,
    appContext: arrived?.appContext,
    ...((isObservedCall || checked?.valid) && { ranBetween: [began.time, (finished ?? began).time] }),
    leftProcess: sent.length > wireFaults.length,
    ...(wireFaults.length > 0 && { wireFaults }),
    mistake,
  };
}

/** Rules see the model's arguments, with what the SDK has filled in or repaired. A schema's transform may change their units. */
function asStarted(asked: Json | undefined, started: Json | undefined): Json | undefined {
  if (!isRecord(asked) || !isRecord(started)) return asked;
  const mended = Object.entries(started).filter(([name, value]) => typeof ownField(asked, name) !== typeof value);
  return { ...asked, ...Object.fromEntries(mended) };
}

const isStart = (kind: string) => kind === 'started';
