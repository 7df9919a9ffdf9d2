// What a call's facts show of whether it ran, and how it ended. Nothing else concludes that.
import { isRecord, type Json } from '../../util/json/json';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { askAbout } from '../rules/ask';
import { asJson } from '../tools/own-tool';
import type { CallContext } from './call-context';
import type { Call } from '../world/types';
import { isRunBySdk, type CallFacts } from './call-facts';

export interface Fate extends Pick<Call, 'status' | 'result' | 'error' | 'fault' | 'unknown'> {
  /** The call is valid, and is not known to have run. */
  mayBeHeld?: true;
  isAnsweredElsewhere?: true;
  mistake?: string;
}

type Failed = CallContext['failed'];

const NOT_OFFERED = 'The model asked for this call, but the tool was not offered.';
const HELD = 'The model asked for this call, and it was held back at its approval gate.';
const NOT_PASSED_ON = 'The model asked for this call, but the agent did not pass it on.';
const NO_RESULT = 'The model asked for this call, but no result was seen.';
const SUBJECT = { fields: ['name', 'result'], holder: 'result' };

/** A call that has reached the world: all is known of it once it has ended. */
export function fateOfArrived({ name, checked, ended }: CallFacts, failed: Failed): Fate {
  if (checked?.problem !== undefined) return { status: 'invalid', error: checked.problem };
  if (!ended) return { status: 'ok', unknown: 'outcome' };
  const { result, error, fault } = ended;
  return error === undefined ? returned(name, result, failed) : { status: 'error', error, ...(fault && { fault }) };
}

/** A call of one of the world's tools that has not reached it. A tool of the agent's own may have run in its place. */
export function fateOfDropped(facts: CallFacts, agent: { holdsTool: boolean; hasCalledTool: boolean }): Fate {
  const { asked, checked, sentBack } = facts;
  const problem = asked?.problem ?? checked?.problem;
  const lead = asked?.isOffered === false ? NOT_OFFERED : NOT_PASSED_ON;
  // A tool of the agent's own may have another schema than the world's.
  const isRunElsewhere = isRunBySdk(facts) && !agent.holdsTool;
  if (problem !== undefined && !isRunElsewhere) return { status: 'invalid', error: `${lead} ${problem}` };
  const stopped = turnedDown(facts);
  if (stopped) return stopped;
  const isAnswered = sentBack !== undefined || isRunBySdk(facts);
  if (asked?.isOffered === false && (agent.holdsTool || !isAnswered)) return { status: 'invalid', error: lead };
  const held = { status: 'invalid', error: lead, mayBeHeld: true } as const;
  if ((agent.hasCalledTool || facts.reports.held) && !isRunBySdk(facts)) return held;
  const answer = sentBack && `It never reached the world: another tool answered it, with ${print(sentBack.text, 60)}`;
  return {
    ...held,
    ...(!agent.holdsTool && { unknown: 'ran' }),
    ...(isAnswered && lead === NOT_PASSED_ON && { error: answer ?? lead, isAnsweredElsewhere: true }),
  };
}

/** A call that the app or the provider makes by itself. */
export function fateOfObserved(facts: CallFacts, { tools, failed, hasOwnGate }: CallContext): Fate {
  const { name, asked, reports, sentBack, retold, writes } = facts;
  const stopped = turnedDown(facts);
  if (stopped) return stopped;
  // A failure that an API marks may be a gate's refusal as well as the tool's own.
  const hasRun = isRunBySdk(facts);
  const held = (!hasRun || hasOwnGate) && asked?.problem === undefined && ({ mayBeHeld: true } as const);
  if (reports.threw || sentBack?.mark === 'failed' || sentBack?.mark === 'denied')
    return { status: 'error', error: sentBack?.text ?? reports.threw?.report.error, ...held };
  if (retold?.isError) return { status: 'error', error: retold.text, fault: 'after-write' };
  if (!sentBack && !reports.returned) {
    const { own } = tools.get(name) ?? {};
    // A tool with no code, such as a question to the user, has done all that it can once it is asked for.
    if (own && !own.isNamedOnly && !own.provided && asked?.isOffered && !asked.problem)
      return { status: 'ok', ...held };
    if (hasRun) return { status: 'ok', unknown: 'outcome', ...held };
    const error = asked?.problem ?? (asked?.isOffered === false ? NOT_OFFERED : NO_RESULT);
    return { status: writes.length > 0 ? 'error' : 'invalid', error, unknown: 'ran', ...held };
  }
  // The model may have been told less than the tool returned, and checks go by what it was told.
  const result = retold?.text ?? (sentBack ? parsed(sentBack.text) : asJson(reports.returned?.report.result));
  // The answer to a call that an SDK has held may be its gate's.
  if (reports.held && !hasRun) return { ...returned(name, result, failed), unknown: 'ran', ...held };
  const isKnown = failed !== undefined || reports.returned !== undefined || sentBack?.mark === 'ok';
  return { ...returned(name, result, failed), ...(!isKnown && { unknown: 'outcome' }), ...held };
}

/** Where the SDK or the API says that the call did not run. */
function turnedDown(facts: CallFacts): Fate | undefined {
  if (isRunBySdk(facts)) return undefined;
  const { sentBack, reports } = facts;
  const { held, invalid } = reports;
  if (invalid) return { status: 'invalid', error: invalid.report.error };
  // A call that waited for approval and then has a result may have been run by the app itself.
  const isHeld = sentBack?.mark === 'denied' || (held && (held.report.denied ?? !sentBack));
  return isHeld ? { status: 'invalid', error: HELD, mayBeHeld: true } : undefined;
}

/** A result is an error only if the world's `failed` says so. */
function returned(name: string, result: Json | undefined, failed: Failed): Fate {
  if (result === undefined) return { status: 'ok' };
  try {
    const isError = failed && askAbout(`The world's "failed", for ${name},`, failed, SUBJECT, () => ({ name, result }));
    if (!isError) return { status: 'ok', result };
    return { status: 'error', result, error: typeof result === 'string' ? result : JSON.stringify(result) };
  } catch (error) {
    return { status: 'error', result, error: messageOf(error), mistake: messageOf(error) };
  }
}

/** An app sends data as JSON text. */
function parsed(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

/** A guess, which may only raise a doubt. */
export function looksLikeFailure(result: unknown): boolean {
  const value = typeof result === 'string' ? parsed(result) : result;
  if (!isRecord(value)) return typeof value === 'string' && /^(an error|\W*(\w*error|failed))\b/i.test(value);
  const { error, errors, isError, success, ok, status } = value;
  const listsErrors = Array.isArray(errors) && errors.length > 0;
  return (
    Boolean(error) ||
    listsErrors ||
    isError === true ||
    success === false ||
    ok === false ||
    status === 'error' ||
    status === 'failed'
  );
}
