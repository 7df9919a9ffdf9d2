import { isAbsence } from '../../core/expectations/check-reply';
import { isEmpty, isTurn } from '../../edge/model/exchange';
import { isRecord, type Json } from '../../util/json/json';
import { parseJson } from '../../edge/model/protocols/loose';
import { oneLine } from '../../util/text/one-line';
import { doubt, type Doubt } from '../../util/text/doubt';
import type { LoggedCall } from '../../core/world/attempt';
import type { Blueprint } from '../../core/world/blueprint';
import { neverOffered } from '../../core/world/observed/offered-tools';
import type { Expected } from './expected';
import type { Closed } from './run-log';

export const IDLE = doubt(
  'idle-run',
  'A run asked no model and called no tool, and nothing checks its reply, so an agent that could not start would pass. ' +
    'Check its key and any error that it catches. If it needs no model, add expect.reply.',
);

const UNLESS_AFTER = '"unlessAfter"';

const NO_TRAFFIC = doubt(
  'no-traffic',
  "With observe: 'all', calls are read from the model's traffic, and a run had none. Use \"script\" in place of a mock model, or give the client run.fetch.",
);

const EMPTY = doubt(
  'empty-answer',
  'The model gave an empty answer, or its content filter stopped one, so the agent had nothing to act on. If that is right, add expect.reply.',
);

const HALF_ANSWER = doubt(
  'half-answer',
  "A stream was aborted before its end, which a client's time limit does too, so the run may have been judged on half an answer. If the agent means to stop it, add expect.reply.",
);

const DOUBTFUL_FALLBACK = doubt(
  'doubtful-fallback',
  'A model request failed, and only a request with another question was answered after or beside it, so the run may have been judged without its answer. A retry or fallback should end in the same message, and offer the tools.',
);

/** The signs that a finished run has passed its checks only because they had nothing to see. */
export function signsOfEmptyPass({ spec, blueprint }: Expected, closed: Closed): Doubt[] {
  const { evidence, exchanges, otherTools, offered, bodyReadReply } = closed;
  const { reply, judge, calls } = spec.expect ?? {};
  const answers = exchanges.filter((exchange) => exchange.speaker === 'agent' && isTurn(exchange));
  const needsReply = ![reply ?? []].flat().every(isAbsence);
  const checksReply = needsReply || judge !== undefined || (spec.agent !== undefined && bodyReadReply);
  const isUnobserved = evidence.calls.length === 0 && !checksReply;
  // After a write, a model may well have nothing to add.
  const unchecked =
    evidence.changes.length > 0 || closed.isScripted ? [] : answers.slice(0, checksReply ? -1 : undefined);
  const hasAppTools = [...blueprint.tools.values()].some(({ own }) => own && !own.isRemote);
  const unseen = calls === 'none' || isUnobserved || hasAppTools ? otherTools : [];
  const remedy = hasAppTools
    ? 'Give it to realTools(), or name it in "observe".'
    : `Add it to the world, and give the agent the world's tool.${calls === 'none' ? '' : ' If it changes nothing, add expect.reply.'}`;
  const unheard =
    answers.length > 0
      ? []
      : blueprint.rules.flatMap(({ tools }) => tools).filter((name) => blueprint.tools.get(name)?.own?.isRemote);
  return [
    ...unheard.map((name) =>
      doubt(
        'no-traffic',
        `A rule names ${name}, whose calls are read from the model's traffic, and a run had none. Use "script" in place of a mock model, or give the client run.fetch.`,
      ),
    ),
    ...(offered && answers.length === 0 ? [NO_TRAFFIC] : []),
    ...(offered && answers.length > 0 ? blueprint.rules.flatMap((rule) => rule.warningsWith(offered)) : []),
    ...(offered && closed.isScripted
      ? evidence.calls.flatMap(({ name }) => neverOffered('The script', name, offered))
      : []),
    ...(isUnobserved && !offered && answers.length === 0 ? [IDLE] : []),
    ...(unchecked.some((answer) => answer.error === undefined && isEmpty(answer)) ? [EMPTY] : []),
    ...(unchecked.some(({ stopped }) => stopped === 'aborted') ? [HALF_ANSWER] : []),
    ...(closed.hasDoubtfulFallback ? [DOUBTFUL_FALLBACK] : []),
    ...(calls === 'none' ? [] : (calls ?? [])).flatMap((name) =>
      onlyErrors('expect.calls', name, blueprint, evidence.calls),
    ),
    ...blueprint.rules.flatMap(({ tools, allowedByAny: earlier }) =>
      earlier && evidence.calls.some(({ name }) => tools.includes(name))
        ? onlyErrors(UNLESS_AFTER, earlier, blueprint, evidence.calls)
        : [],
    ),
    ...unseen.map((name) =>
      doubt(
        'unknown-tool',
        `The model called ${oneLine(name, 80)}, a tool that the world lacks, so no check saw that call. ${remedy}`,
      ),
    ),
  ];
}

function saysError(result: Json | undefined): boolean {
  const value = typeof result === 'string' && result.startsWith('{') ? parseJson(result) : result;
  return isRecord(value) && Boolean(value.error || value.isError);
}

/** For a check that rests on a real tool's success. Only `failed` can say for sure that such a result is an error. */
export function onlyErrors(
  check: string,
  name: string,
  { tools, failed }: Blueprint,
  calls: readonly LoggedCall[],
): Doubt[] {
  const made = calls.filter(({ record }) => record.name === name && record.status === 'ok');
  if (failed || made.length === 0 || !(made[0]?.observed ?? tools.get(name)?.own?.mode === 'real')) return [];
  // An SDK sends what a tool threw as text, and some APIs have no way to mark that.
  const mayHaveThrown = ({ observed, record }: LoggedCall) =>
    observed?.isUnmarked === true && typeof record.result === 'string';
  const inDoubt = made.filter((call) => saysError(call.record.result) || mayHaveThrown(call));
  // Any one earlier call may be the one that a rule has gone by.
  if (inDoubt.length < (check === UNLESS_AFTER && made[0]?.observed ? 1 : made.length)) return [];
  const what = made.some(mayHaveThrown)
    ? 'text, as an SDK does for a tool that threw'
    : 'results with "error" or "isError"';
  const text = `${check} names ${name}, which returned ${inDoubt.length === made.length ? 'only ' : ''}${what}, and those count as ok. Give defineWorld() failed: ({ result }) => …, to say which results are errors.`;
  return [doubt('returned-error', text)];
}

/** It explains a failure as well, so it is given whatever the outcome. */
export function unreachedStores({ blueprint }: Expected, { evidence, unreached }: Closed): Doubt[] {
  const ranRealTool = evidence.calls.some(
    ({ name, valid, observed }) => valid && (observed ?? blueprint.tools.get(name)?.own?.mode === 'real'),
  );
  const fields = ranRealTool ? unreached.join(' or ') : '';
  if (fields === '') return [];
  return [
    doubt(
      'unread-store',
      `A real tool ran, and nothing had read ${fields}, so what it wrote went elsewhere unseen. Hand that to the app. For a database, "env" does so with no mock.`,
    ),
  ];
}
