import type { Exchange } from '../../../edge/model/exchange';
import type { Turn } from '../../../run/record/record';
import { grouped } from '../../../util/text/count';
import { formatDuration } from '../../figures';
import { value } from './call';
import { el, facts, type Child } from './dom';
import { clipped, disclosure } from './lazy';

const SPEAKERS = { agent: 'Agent', user: 'Simulated user', judge: 'Judge' };

export function drawSpeech(role: string, text: string, simulated = false): HTMLElement {
  const speaker = role !== 'user' ? SPEAKERS.agent : simulated ? SPEAKERS.user : 'User';
  return el('li', `speech ${role}`, el('h5', {}, speaker), el('p', 'prose', clipped(text, 700)));
}

/** What the agent's model was told by the user and what it said, with the rest of the request folded away. */
export function drawExchange(exchange: Exchange, conversation: readonly Turn[]): Child {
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
    el(
      'li',
      'exchange muted',
      disclosure(summary, body),
      error !== undefined && el('pre', 'remark errored', clipped(error, 600)),
    ),
    speaker === 'agent' && text !== '' && drawSpeech('assistant', text),
  ];
}
