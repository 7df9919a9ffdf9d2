// The reasons to think that a finished run has passed its checks only because they had nothing to see.
import { isList } from '../../util/json/json';
import { looksLikeFailure } from '../../core/calls/fate';
import { neverOffered, withOffered } from '../../core/calls/offered-tools';
import { isAbsence } from '../../core/expectations/check-reply';
import { isObserved } from '../../core/tools/compile-tools';
import { isEmpty, isTurn, type Exchange } from '../../edge/model/exchange';
import { kindOf } from '../../edge/model/protocols/hosted-tools';
import { doubt, type Doubt } from '../../util/text/doubt';
import { oneLine } from '../../util/text/one-line';
import type { Expected } from './expected';
import type { Closed } from './run-log';

const IDLE = doubt(
  'idle-run',
  'A run asked no model and called no tool, and nothing checks its reply, so an agent that could not start would pass. ' +
    'Check its key and any error that it catches. If it needs no model, add expect.reply, or idleOk: true.',
);
const NO_TRAFFIC_OF_SERVER = doubt(
  'idle-run',
  'The app asked no model in a run, so its reply may be a sign-in page or an error, and no check on calls saw anything. ' +
    'Check the path, the body and the sign-in of the request. If the app is right to ask no model, add idleOk: true.',
);
const NO_TRAFFIC = doubt(
  'idle-run',
  "The app's calls are read from its model's traffic, and a run had none, so no check on calls saw anything. " +
    'Use "script" in place of a mock model, or give the client run.fetch. If the app is right to ask no model, add idleOk: true.',
);
const unanswered = (problem: string) => doubt('unanswered', `${problem} If that is right, add expect.reply.`);
const EMPTY = unanswered(
  'The model gave an empty answer, or its content filter stopped one, so the agent had nothing to act on.',
);
const HALF_ANSWER = unanswered(
  "A request was aborted before its end, which a client's time limit does too, so the run may have been judged on half an answer.",
);
const ERROR_REPLY = unanswered(
  "The agent's reply looks like an error, and the checks hold for an agent that did nothing.",
);
const OTHER_QUESTION = doubt(
  'unanswered',
  'A model request failed, and only a request with another question was answered after or beside it, so the run may have been judged without its answer. A retry or fallback should end in the same message, and offer the tools.',
);

interface Run extends Closed {
  /** The agent's model's. */
  answers: Exchange[];
  /** Some check fails for an agent that says nothing. */
  checksWords: boolean;
  /** Some check fails for a last reply that says nothing. An earlier turn may meet `said`. */
  checksReply: boolean;
  /** Something that counts has changed. */
  hasWritten: boolean;
}

export function doubtsAboutPass(plan: Expected, closed: Closed): Doubt[] {
  const { reply = [], said = [], judge } = plan.spec.expect ?? {};
  const answers = closed.exchanges.filter((exchange) => exchange.speaker === 'agent' && isTurn(exchange));
  const isReadByBody = plan.spec.agent !== undefined && closed.bodyReadReply;
  const checksSaid = ![said].flat().every(isAbsence);
  const checksReply =
    ![reply].flat().every(isAbsence) ||
    judge !== undefined ||
    isReadByBody ||
    (checksSaid && closed.replies.length === 1);
  const { changes, shape } = closed.evidence;
  const hasWritten = changes.some((change) => !shape.ignoresChange(change));
  const run = { ...closed, answers, checksWords: checksReply || checksSaid, checksReply, hasWritten };
  return [
    ...idleRun(plan, run),
    ...notOffered(plan, run),
    ...missingAnswers(plan, run),
    ...unseenCalls(plan, run),
    ...callsAsText(plan, run),
  ];
}

function idleRun({ spec, blueprint }: Expected, { answers, evidence, checksWords, hasWritten }: Run): Doubt[] {
  // An SDK's listener tells of calls even where its model is a mock.
  if (spec.idleOk || answers.length > 0 || evidence.calls.some(({ observed }) => observed)) return [];
  const { rules, tools, server } = blueprint;
  if (server) return [NO_TRAFFIC_OF_SERVER];
  const checksCalls =
    rules.some((rule) => rule.tools.some((name) => isObserved(tools, name))) ||
    (tools.observesAll && (spec.expect?.calls === 'none' || !(checksWords || hasWritten)));
  if (checksCalls) return [NO_TRAFFIC];
  return evidence.calls.length === 0 && !hasWritten && !checksWords ? [IDLE] : [];
}

function notOffered({ blueprint }: Expected, { answers, offered, evidence, isScripted, unknownTools }: Run): Doubt[] {
  const { rules, tools } = blueprint;
  if (answers.length === 0) return [];
  if (tools.observesAll) {
    const all = withOffered(tools, offered);
    const scripted = evidence.calls.filter(({ facts }) => isScripted && facts.asked?.isOffered === false);
    return [
      ...rules.flatMap((rule) => rule.doubtsWith(all)),
      ...scripted.flatMap(({ name }) => neverOffered('The script', name, all)),
    ];
  }
  // A name in `observe` may be the app's own for a provider's tool, and nothing in the traffic can tell.
  const kinds = [...offered.keys()].map(kindOf);
  const isAbsent = (name: string) =>
    isObserved(tools, name) && !kinds.includes(tools.get(name)?.own?.provided?.kind ?? kindOf(name));
  const [other] = unknownTools;
  const absent = other === undefined ? [] : rules.flatMap((rule) => rule.tools).filter(isAbsent);
  return absent.map((name) =>
    doubt(
      'not-offered',
      `A rule names ${name}, which the model was not offered, and it called ${oneLine(other ?? '', 80)}, which no rule saw. ` +
        `If they are one tool, give it to realTools(), or use the provider's name. If not, add that name to "observe".`,
    ),
  );
}

function missingAnswers(
  { spec, blueprint }: Expected,
  { answers, evidence, checksReply, hasWritten, isScripted, replies, hasFailed, wasGivenUp }: Run,
): Doubt[] {
  // After a write, a model may well have nothing to add.
  const unchecked = hasWritten || isScripted ? [] : answers.slice(0, checksReply ? -1 : undefined);
  const needsCall = isList(spec.expect?.calls) || blueprint.blocked.length > 0;
  // An answer that holds only a provider's own call, or its request for approval, has no words and no calls.
  const hosting = new Set(
    evidence.calls.flatMap(({ facts }) => (!facts.asked && !facts.arrived && facts.answer) || []),
  );
  const empty = unchecked.filter((answer) => answer.error === undefined && isEmpty(answer));
  const isHalf = unchecked.some(({ stopped }) => stopped === 'aborted') || (wasGivenUp && !checksReply);
  return [
    ...(empty.length > hosting.size ? [EMPTY] : []),
    ...(isHalf ? [HALF_ANSWER] : []),
    ...(!hasWritten && !checksReply && !needsCall && looksLikeFailure(replies.at(-1)) ? [ERROR_REPLY] : []),
    ...(hasFailed ? [OTHER_QUESTION] : []),
  ];
}

function unseenCalls({ spec, blueprint: { tools } }: Expected, { evidence, unknownTools, checksWords }: Run): Doubt[] {
  const hasAppTools = [...tools.values()].some(({ own }) => own && !own.isRemote);
  const mayDecide = spec.expect?.calls === 'none' || hasAppTools || (evidence.calls.length === 0 && !checksWords);
  const remedy = hasAppTools ? 'Give it to realTools()' : "Add it to the world, and give the agent the world's tool";
  const lacking = (mayDecide ? unknownTools : []).map((name) =>
    doubt(
      'unknown-tool',
      `The model called ${oneLine(name, 80)}, a tool that the world lacks, so no check saw that call. ${remedy}, or name it in "observe". It may also be a handoff or structured output, which changes nothing.`,
    ),
  );
  const elsewhere = evidence.calls.filter(({ isAnsweredElsewhere, isExpected }) => isAnsweredElsewhere && !isExpected);
  const wiring = (name: string) =>
    tools.get(name)?.own
      ? 'Give realTools() the very object that the agent holds, and no copy'
      : "Give the agent the world's tool";
  return [
    ...lacking,
    ...elsewhere.map(({ name }) =>
      doubt(
        'may-have-run',
        `The model called ${name}, and something else answered in place of the world's tool, so what it did is not seen. ${wiring(name)}. If a gate is meant to stop the call, add ${JSON.stringify(name)} to expect.blocked.`,
      ),
    ),
  ];
}

/** The forms in which models write a call that no API has parsed: a tag, JSON with a name, and ReAct's line. */
const WRITTEN_CALL = /<\|?(tool_?call|function|invoke)|\[TOOL_CALLS\]|"(name|tool|action)"\s*:|^Action\s*:/im;

/** An app may run such a call, and send its result back as the user's words, in which no result can be found. */
function callsAsText({ spec, blueprint: { rules, tools } }: Expected, { answers, evidence, offered }: Run): Doubt[] {
  const ruled = rules.flatMap((rule) => rule.tools).filter((name) => isObserved(tools, name));
  const checksNone = tools.observesAll && spec.expect?.calls === 'none';
  const written = answers.filter(({ text, calls }) => calls.length === 0 && WRITTEN_CALL.test(text));
  const names = [...ruled, ...(checksNone ? (offered.size > 0 ? offered.keys() : ['']) : [])];
  const isUnseen = (name: string) =>
    // With no name to go by, the last answer is more likely structured output.
    written.filter((answer) => (name ? answer.text.includes(name) : answer !== answers.at(-1))).length >
    evidence.calls.filter((call) => !call.facts.asked && call.name.includes(name)).length;
  const text =
    'An answer looks like a call that the model wrote as text, and no result of it was seen, so no check saw whether the app ran it. Have the app send results back as tool messages, or check the changes.';
  return names.some(isUnseen) ? [doubt('may-have-run', text)] : [];
}

/** This doubt explains a failure as well, so it is raised whatever the outcome. */
export function unreachedStores({ blueprint }: Expected, { evidence, unreached }: Closed): Doubt[] {
  const ranRealTool = evidence.calls.some(
    ({ name, valid, observed }) => valid && (observed ?? blueprint.tools.get(name)?.own?.mode === 'real'),
  );
  if (!ranRealTool || unreached.length === 0) return [];
  const text = `A real tool ran, and nothing had read ${unreached.join(' or ')}, so what it wrote went elsewhere unseen. Hand that to the app. For a database, "env" does so with no mock.`;
  return [doubt('empty-check', text)];
}
