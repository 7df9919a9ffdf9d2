import { isEmpty } from '../model/exchange';
import type { Traffic } from '../model/traffic';
import type { RunRecord } from '../results/record';
import { oneLine } from '../text/one-line';
import type { Plan } from './plan';

export const IDLE =
  'A run asked no model and called no tool, and nothing checks its reply, so an agent that could not start would pass. ' +
  'Check its key and any error that it catches. If it needs no model, add expect.reply.';

const EMPTY =
  'The model gave only empty answers, or its content filter stopped them, so the agent had nothing to act on. If that is right, add expect.reply.';

const DOUBTFUL_FALLBACK =
  'A model request failed, and only a request with another question was answered after it, so the run may have been judged without its answer. A retry or fallback should end in the same message, and offer the tools.';

/** A handoff of OpenAI Agents or LangGraph, and LangChain's structured answer. */
const DOES_NOTHING = /^(transfer_(back_)?to_|extract-\d+$)/;

/** The signs that a finished run has passed its checks only because they had nothing to see. */
export function runWarnings(
  { spec }: Plan,
  record: RunRecord,
  traffic: Traffic,
  otherTools: ReadonlySet<string>,
  bodyReadReply: boolean,
): string[] {
  const { reply, judge, calls } = spec.expect ?? {};
  const answers = traffic.exchanges.filter(({ speaker }) => speaker === 'agent');
  const nothingRan = record.calls.length === 0;
  const isUnobserved = nothingRan && spec.agent && reply === undefined && !judge && !bodyReadReply;
  const unseen = calls === 'none' || nothingRan ? [...otherTools].filter((name) => !DOES_NOTHING.test(name)) : [];
  return [
    ...(isUnobserved && answers.length === 0 ? [IDLE] : []),
    ...(isUnobserved && answers.length > 0 && answers.every(isEmpty) && !traffic.isScripted() ? [EMPTY] : []),
    ...(traffic.failures.isInDoubt ? [DOUBTFUL_FALLBACK] : []),
    ...unseen.map(
      (name) =>
        `The model called ${oneLine(name, 80)}, a tool that the world lacks, so no check saw that call. Add it to the world, and give the agent the world's tool.`,
    ),
  ];
}
