export interface StreamEvent {
  event?: string;
  data: string;
}

export function isEventStream(body: string): boolean {
  return /^\s*(data:|event:|id:|retry:|:)/.test(body);
}

export function parseEvents(body: string): StreamEvent[] {
  const { createParser } = require('eventsource-parser') as typeof import('eventsource-parser');
  const events: StreamEvent[] = [];
  // Some servers leave out the blank line after the last event.
  createParser({ onEvent: ({ event, data }) => events.push({ event, data }) }).feed(`${body}\n\n`);
  return events;
}

export function formatEvent({ event, data }: StreamEvent): string {
  return `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}`;
}

export function joinEvents(events: readonly string[]): string {
  return events.map((event) => `${event}\n\n`).join('');
}

/** For the protocols in which an event's name repeats its `type`. */
export function namedEvent(payload: { type: string; [field: string]: unknown }): StreamEvent {
  return { event: payload.type, data: JSON.stringify(payload) };
}
