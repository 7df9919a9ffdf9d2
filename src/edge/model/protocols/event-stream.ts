export interface StreamEvent {
  event?: string;
  data: string;
}

export function isEventStream(body: string): boolean {
  return /^\s*(data:|event:|error:|id:|retry:|:)/.test(body);
}

export function parseEvents(body: string): StreamEvent[] {
  const { createParser } = require('eventsource-parser') as typeof import('eventsource-parser');
  const events: StreamEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => events.push({ event, data }),
    // llama.cpp tells of a failure in a field that the format does not have.
    onError: ({ field, value = '' }) => field === 'error' && events.push({ event: 'error', data: value }),
  });
  // Some servers leave out the blank line after the last event.
  parser.feed(`${body}\n\n`);
  return events;
}

export function formatEvent({ event, data }: StreamEvent): string {
  return `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}`;
}

export function joinEvents(events: readonly string[]): string {
  return events.map((event) => `${event}\n\n`).join('');
}
