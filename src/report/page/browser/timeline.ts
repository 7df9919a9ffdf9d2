import type { Exchange } from '../../../edge/model/exchange';
import type { RunRecord, Turn } from '../../../run/record/record';
import { grouped } from '../../../util/text/count';
import { formatDuration } from '../../figures';
import { drawCall, drawError, value } from './call';
import { choice, el, facts, fill, section, type Child } from './dom';
import { clipped, disclosure, paged } from './lazy';

const VIEWS = { conversation: 'Conversation', traffic: 'Model traffic', calls: 'Calls only' };
const SPEAKERS = { agent: 'Agent', user: 'Simulated user', judge: 'Judge' };

/** What a run's timeline shows between the calls. */
export type View = keyof typeof VIEWS;

/** The reader's choice holds from run to run. */
export const chosen: { view?: View } = {};

/** Draws the timeline that is on the page as far as this call. */
let reachCall: (number: number) => void;

export function goToCall(number: number): void {
  reachCall(number);
  const call = document.querySelector(`[data-call="${number}"]`);
  call?.querySelector('summary')?.focus({ preventScroll: true });
  call?.scrollIntoView({ block: 'center' });
}

/** A run's calls, in order with what was said between them. */
export function drawTimeline(run: RunRecord): HTMLElement {
  const views = (Object.keys(VIEWS) as View[]).filter((view) => run[view].length > 0);
  const options = views.map((view) => [view, VIEWS[view]] as const);
  const tabs = choice('View', options, (view) => show((chosen.view = view)));
  const body = el('div');
  // A call stands at its number, and speech half a step after the call before it.
  const positionOf = (step: Step) => ('number' in step ? step.number : step.callsBefore + 0.5);
  function show(view: View): void {
    const steps = [...(view === 'calls' ? [] : run[view]), ...run.calls];
    steps.sort((one, other) => positionOf(one) - positionOf(other));
    const list = paged(el('ol', 'timeline'), steps, 150, (step) => drawStep(step, run));
    reachCall = (number) => list.reach(steps.findIndex((step) => positionOf(step) === number));
    fill(body, list, run.calls.length === 0 && el('p', 'muted', 'No tool was called.'));
    tabs.press(view);
  }
  show(chosen.view && views.includes(chosen.view) ? chosen.view : fullestView(run));
  return section('What happened', views.length > 1 && tabs.element, body);
}

type Step = RunRecord[View][number];

function drawStep(step: Step, { findings, conversation }: RunRecord): Child {
  if ('number' in step) return drawCall(step, findings);
  return 'speaker' in step ? drawExchange(step, conversation) : drawSpeech(step.role, step.content, step.simulated);
}

/** An agent that holds the conversation by itself leaves the user's turns only in its traffic. */
function fullestView({ conversation, traffic }: RunRecord): View {
  const sent = traffic.flatMap((exchange) => (exchange.speaker === 'agent' ? exchange.sent : []));
  const userTurns = (messages: readonly { role: string }[]) => messages.filter(({ role }) => role === 'user').length;
  const onlyTraffic = conversation.length === 0 && traffic.length > 0;
  return onlyTraffic || userTurns(sent) > userTurns(conversation) ? 'traffic' : 'conversation';
}

function drawSpeech(role: string, text: string, simulated = false): HTMLElement {
  const speaker = role !== 'user' ? SPEAKERS.agent : simulated ? SPEAKERS.user : 'User';
  return el('li', `speech ${role}`, el('h5', {}, speaker), el('p', 'prose', clipped(text, 700)));
}

/** What the agent's model was told by the user and what it said, with the rest of the request folded away. */
function drawExchange(exchange: Exchange, conversation: readonly Turn[]): Child {
  const { speaker, api, model, sent, text, calls, usage, latencyMs, firstTokenMs, waitedMs, stopped, status, error } =
    exchange;
  const summary = facts(
    speaker !== 'agent' && SPEAKERS[speaker],
    model,
    calls.length > 0 && `asks for ${calls.map(({ name }) => name).join(', ')}`,
    usage && `${grouped(usage.input)} tokens in, ${grouped(usage.output)} out`,
    latencyMs > 0 && formatDuration(latencyMs),
    firstTokenMs !== undefined && `first token after ${formatDuration(firstTokenMs)}`,
    waitedMs !== undefined && `waited ${formatDuration(waitedMs)} for its turn`,
    stopped && 'stopped by the agent',
  );
  const body = () =>
    el(
      'div',
      'request',
      el('p', {}, facts(api, status === undefined ? 'no response' : `status ${status}`)),
      sent.map((said) => value(`Sent as ${said.role}`, said.text)),
      speaker !== 'agent' && value('Answer', text),
      calls.map(({ name, args }) => value(`Asked for ${name}`, args)),
    );
  const told = speaker === 'agent' ? sent.filter(({ role }) => role === 'user') : [];
  const isSimulated = (said: string) => conversation.some(({ content, simulated }) => simulated && content === said);
  return [
    told.map((said) => drawSpeech('user', said.text, isSimulated(said.text))),
    el('li', 'exchange muted', disclosure(summary, body), drawError(error)),
    speaker === 'agent' && text !== '' && drawSpeech('assistant', text),
  ];
}
