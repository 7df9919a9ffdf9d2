import { isAbsence } from '../expectations/check-reply';
import { isEmpty, isTurn } from '../model/exchange';
import type { Traffic } from '../model/traffic';
import type { RunRecord } from '../results/record';
import { oneLine } from '../text/one-line';
import type { Engine } from '../world/engine';
import type { Plan } from './plan';

export const IDLE =
  'A run asked no model and called no tool, and nothing checks its reply, so an agent that could not start would pass. ' +
  'Check its key and any error that it catches. If it needs no model, add expect.reply.';

const EMPTY =
  'The model gave an empty answer, or its content filter stopped one, so the agent had nothing to act on. If that is right, add expect.reply.';

const HALF_ANSWER =
  "A stream was aborted before its end, which a client's time limit does too, so the run may have been judged on half an answer. If the agent means to stop it, add expect.reply.";

const DOUBTFUL_FALLBACK =
  'A model request failed, and only a request with another question was answered after or beside it, so the run may have been judged without its answer. A retry or fallback should end in the same message, and offer the tools.';

/** The signs that a finished run has passed its checks only because they had nothing to see. */
export function runWarnings(
  { spec, blueprint }: Plan,
  record: RunRecord,
  traffic: Traffic,
  otherTools: ReadonlySet<string>,
  bodyReadReply: boolean,
): string[] {
  const { reply, judge, calls } = spec.expect ?? {};
  const answers = traffic.exchanges.filter((exchange) => exchange.speaker === 'agent' && isTurn(exchange));
  const needsReply = ![reply ?? []].flat().every(isAbsence);
  const checksReply = needsReply || judge !== undefined || (spec.agent !== undefined && bodyReadReply);
  const isUnobserved = record.calls.length === 0 && !checksReply;
  // After a write, a model may well have nothing to add.
  const unchecked =
    record.changes.length > 0 || traffic.isScripted() ? [] : answers.slice(0, checksReply ? -1 : undefined);
  const hasAppTools = [...blueprint.tools.values()].some(({ own }) => own && !own.isRemote);
  const unseen = calls === 'none' || isUnobserved || hasAppTools ? [...otherTools] : [];
  const remedy = hasAppTools
    ? 'Give it to realTools(), or name it in "observe".'
    : `Add it to the world, and give the agent the world's tool.${calls === 'none' ? '' : ' If it changes nothing, add expect.reply.'}`;
  const unheard =
    answers.length > 0
      ? []
      : blueprint.rules.flatMap(({ tools }) => tools).filter((name) => blueprint.tools.get(name)?.own?.isRemote);
  return [
    ...unheard.map(
      (name) =>
        `A rule names ${name}, whose calls are read from the model's traffic, and a run had none. Use "script" in place of a mock model, or give the client run.fetch.`,
    ),
    ...(isUnobserved && answers.length === 0 ? [IDLE] : []),
    ...(unchecked.some((answer) => answer.error === undefined && isEmpty(answer)) ? [EMPTY] : []),
    ...(unchecked.some(({ stopped }) => stopped === 'aborted') ? [HALF_ANSWER] : []),
    ...(traffic.failures.isInDoubt ? [DOUBTFUL_FALLBACK] : []),
    ...unseen.map(
      (name) =>
        `The model called ${oneLine(name, 80)}, a tool that the world lacks, so no check saw that call. ${remedy}`,
    ),
  ];
}

/** It explains a failure as well, so it is given whatever the outcome. */
export function unreachedStores({ blueprint, data, log }: Engine): string[] {
  const ranRealTool = log.some(({ name, valid }) => valid && blueprint.tools.get(name)?.own?.mode === 'real');
  const fields = ranRealTool ? data.unreached.join(' or ') : '';
  if (fields === '') return [];
  return [
    `A real tool ran, and nothing had read ${fields}, so what it wrote went elsewhere unseen. Hand that to the app, as with jest.mock() of the module that connects.`,
  ];
}
