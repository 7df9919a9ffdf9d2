import { isList, isRecord, type Json } from '../../util/json/json';
import { print } from '../../util/json/print';
import { parseJson } from '../../util/json/parse-json';
import { unwrapped } from '../../edge/model/messages/read-messages';
import type { SeenCall } from '../../edge/model/messages/read-part';
import { recordsIn } from '../../edge/model/protocols/loose';
import { oneLine } from '../../util/text/one-line';
import { REDACTED } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import { readEntries } from './entries';
import { formatDraft } from './format-draft';
import { Incident } from './incident';
import { incidentFromSpans } from './incident-from-spans';
import { withoutCredentials } from './redact';
import { spansIn } from './spans';

const CAPTURE =
  'Record it again with content: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT for OpenTelemetry, or recordInputs and recordOutputs for the AI SDK.';

/** A scenario that replays what a trace or a log of messages holds. `quoted` are the integers that were read as text. */
export function draftFromTrace(content: Json, wanted?: string, quoted: ReadonlySet<string> = new Set()): string {
  const incident = readIncident(content, wanted);
  const bare = incident.calls.filter(({ args }) => args === undefined);
  if (bare[0] && bare.length === incident.calls.length)
    throw new UsageError(
      `it has a call of ${print(bare[0].name)} without its arguments, or has them in an attribute that is not read. ${CAPTURE}`,
    );
  if (incident.answers.length === 0) throw new UsageError(`it holds none of the model's answers. ${CAPTURE}`);
  for (const { name } of bare)
    incident.note(`A call of ${print(name)} is without its arguments in the trace. Add them, if it takes any.`);
  if (incident.hasOpenTurn && incident.turns.length > 1)
    incident.note(
      `The trace has no answer to the user's last words, so they are left out: ${JSON.stringify(incident.turns.pop())}`,
    );

  // Parsed first, so that a field's whole value is known.
  const parsed = incident.answers.map(({ text, calls }) => ({
    text,
    calls: calls.map((call) => ({ name: call.name, args: argumentsOf(call, quoted), result: exactly(call.result) })),
  }));
  const { turns, answers, notes } = withoutCredentials({
    turns: incident.turns,
    answers: parsed,
    notes: [...incident.doubts(), ...incident.notes],
  });
  const calls = answers.flatMap((answer) => answer.calls);
  const script = answers.map((answer) => ({
    say: answer.text !== '' || answer.calls.length === 0 ? answer.text : undefined,
    calls: answer.calls.length > 0 ? answer.calls.map(({ name, args }) => ({ name, args })) : undefined,
  }));
  const seen = calls.map((call, at) => {
    const result = call.result === undefined ? '(no result in the trace)' : JSON.stringify(call.result);
    return `${at + 1}. ${call.name} ${JSON.stringify(call.args)} → ${result}`;
  });
  return formatDraft({
    name: oneLine(turns[0]?.trim().split('\n', 1)[0] || 'an incident', 80),
    turns,
    options: { runs: 1, script, expect: { changes: {} } },
    above: [
      ...notes.filter(isDoubt),
      'A trace cannot give the starting state or the right answer. Give the world the data that the results below show,',
      'and put what should have happened in "expect". Then remove the script, to ask your model.',
      turns.length === 0 && "The trace does not have the user's words. Add them as the request.",
      script.at(-1)?.calls !== undefined && 'The trace ends before the last answer. Add one to the script.',
      JSON.stringify([turns, script]).includes(REDACTED) && `What looked like a credential is now ${REDACTED}.`,
      ...notes.filter((note) => !isDoubt(note)),
    ],
    below: seen.length > 0 ? ['The calls, and what they returned:', ...seen] : ['No tool was called.'],
  });
}

const isDoubt = (note: string) => note.startsWith('In doubt');

function readIncident(content: Json, wanted: string | undefined): Incident {
  const spans = spansIn(content);
  if (spans.length > 0) return incidentFromSpans(spans, wanted);
  const list = isRecord(content) ? (content.messages ?? content.input) : content;
  if (recordsIn(list).some(({ messages, role }) => messages && !role))
    throw new UsageError('it holds several conversations. Save the one that you want in a file of its own.');
  if (!isList(list) || !recordsIn(list).some(({ role, type, lc }) => role ?? lc ?? type === 'human')) {
    const found = isRecord(content)
      ? `has the keys ${print(Object.keys(content), 200)}`
      : `starts ${print(content, 100)}`;
    throw new UsageError(
      `its shape is not known: it ${found}. Give results.json, OTLP JSON or a list of spans, a Langfuse export, or a list of messages that each have a "role".`,
    );
  }
  const incident = new Incident();
  // A log of one request has the answer beside it.
  const answer = isRecord(content)
    ? (content.output ?? content.response ?? (content.choices && { choices: content.choices }))
    : undefined;
  incident.add([...readEntries(list, 'user', incident.note), ...readEntries(answer, 'assistant', incident.note)]);
  return incident;
}

const exactly = (value: Json | undefined) =>
  typeof value === 'string' && /\d{16}/.test(value) ? value : unwrapped(value);

/** As raw text where they are not an object, or hold a number that would lose digits. */
function argumentsOf({ args = '' }: SeenCall, quoted: ReadonlySet<string>): Json {
  if (typeof args !== 'string') {
    const text = JSON.stringify(args);
    const exact = text.replace(/(?<=[:,[])"(-?\d{16,})"(?!:)/g, (whole, digits: string) =>
      quoted.has(digits) ? digits : whole,
    );
    return isRecord(args) && exact === text ? args : exact;
  }
  const parsed = args.trim() === '' ? {} : unwrapped(parseJson(args));
  return isRecord(parsed) && !/\d{16}/.test(args) ? parsed : args;
}
