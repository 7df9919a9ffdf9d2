import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import { print } from '../../util/json/print';
import { unwrapped } from '../../edge/model/messages/read-messages';
import type { SeenCall } from '../../edge/model/messages/read-part';
import { count } from '../../util/text/count';
import { UsageError } from '../../util/text/usage-error';
import { readEntries, type Entry } from './entries';
import { Incident } from './incident';
import { readSpan, type ReadSpan } from './span-roles';
import type { Span } from './spans';

/** `wanted` is a trace's id, or its start. */
export function incidentFromSpans(spans: readonly Span[], wanted: string | undefined): Incident {
  const inOrder = spans.map(readSpan).sort((one, other) => one.start - other.start);
  const all = [...groupBy(inOrder, ({ trace }) => trace)].filter(([, own]) =>
    own.some((span) => span.call ?? span.exchange),
  );
  if (all.length === 0)
    throw new UsageError(
      `none of its ${count(spans.length, 'span')} is a model's or a tool's. Export them with the attributes of OpenTelemetry GenAI, OpenInference or the Vercel AI SDK.`,
    );
  const ids = all.map(([id]) => id);
  const traces = all.filter(([id]) => id.startsWith(wanted ?? ''));
  if (traces.length === 0) throw new UsageError(`it has no trace ${print(wanted)}. Give -t one of ${print(ids, 400)}.`);
  const incident = new Incident();
  if (traces.length > 1)
    incident.note(`${traces.length} traces are read as one conversation. For one, give -t its id: ${print(ids, 400)}`);
  for (const [, own] of traces) addTrace(incident, own);
  return incident;
}

function addTrace(incident: Incident, spans: readonly ReadSpan[]): void {
  const byId = new Map(spans.filter(({ id }) => id !== '').map((span) => [span.id, span]));
  const tools = spans.filter(({ call }) => call);
  const isAnswered = ({ exchange }: ReadSpan) => exchange?.output !== undefined;
  const ancestorsOf = (span: Span) => {
    const found = new Set<ReadSpan>();
    for (let up = byId.get(span.parent); up && !found.has(up); up = byId.get(up.parent)) found.add(up);
    return [...found];
  };

  // A request may have a span from each layer that it went through. The innermost that has the answer stands for it.
  const wrappers = new Set(
    spans.filter(isAnswered).flatMap((span) => {
      const above = ancestorsOf(span);
      const tool = above.findIndex(({ call }) => call);
      return tool === -1 ? above : above.slice(0, tool);
    }),
  );
  const standsFor = (span: ReadSpan) => isAnswered(span) && !wrappers.has(span);
  const silent = spans.filter(
    (span) => span.exchange && !wrappers.has(span) && ![span, ...ancestorsOf(span)].some(standsFor),
  );
  if (silent.length > 0)
    incident.note(
      `The trace has no answer for ${count(silent.length, 'model request')}, which failed or whose content was not captured.`,
    );

  const claimed = new Set<SeenCall>();
  const [earlier, turnsBefore, answersBefore] = [incident.calls.length, incident.turns.length, incident.answers.length];
  for (const span of spans) {
    const { call, exchange } = span;
    const ancestors = ancestorsOf(span);
    // A tool's span may have another for the same call inside it.
    if (call && ancestors[0]?.call?.name !== call.name) addCall(incident, call, earlier, claimed);
    const { input, output } = (!wrappers.has(span) && exchange) || {};
    // An agent that is another's tool is not talking to the user. Not every tracer makes its spans the tool's children.
    const isInTool =
      tools.some((tool) => tool.start < span.start && span.start < tool.end) || ancestors.some((up) => up.call);
    if (input !== undefined) addInput(incident, readEntries(input, 'user', incident.note), isInTool, turnsBefore);
    if (output === undefined) continue;
    if (isInTool)
      incident.note(
        'Some answers are those of an agent that another used as a tool. Remove them if that tool is faked.',
      );
    incident.add(readEntries(output, 'assistant', incident.note));
  }
  if (!incident.answers.at(-1)?.calls.length) return;
  // The span of a whole agent has its reply, where that of the last request is missing.
  const agent = tools.slice(-1).flatMap(ancestorsOf).findLast(isAnswered);
  const reply = agent && readEntries(agent.exchange?.output, 'assistant', incident.note).at(-1);
  if (reply?.role !== 'assistant' || reply.calls.length > 0) return;
  if (incident.answers.slice(answersBefore).every(({ text }) => text !== reply.text)) incident.add([reply]);
}

function addInput(incident: Incident, entries: readonly Entry[], isInTool: boolean, turnsBefore: number): void {
  const lastAnswer = entries.findLastIndex(({ role }) => role === 'assistant');
  const isFirst = incident.turns.length + incident.answers.length === 0;
  const history = entries.slice(0, lastAnswer + 1);
  if (!isInTool) incident.add(isFirst ? history : missedIn(history, incident, incident.knownIn(entries)));
  const fresh = entries.slice(lastAnswer + 1);
  for (const entry of fresh) if (entry.role === 'tool') incident.addResult(entry);
  const said = fresh.flatMap((entry) => (entry.role === 'user' ? entry.text : []));
  const [turn, before] = [said.at(-1), incident.turns.at(-1)];
  // A retry, a guardrail or another agent that takes over is sent the same words again.
  const isSameTurn =
    incident.hasOpenTurn ||
    incident.answers.at(-1)?.calls.length !== 0 ||
    (lastAnswer === -1 && incident.turns.length > turnsBefore);
  if (isInTool || turn === undefined || (!isFirst && isSameTurn && said.includes(before ?? ''))) return;
  incident.add([{ role: 'user', text: turn }]);
  for (const text of said.slice(0, -1))
    incident.note(`Also sent as the user's, and taken for a part of the prompt: ${JSON.stringify(text)}`);
}

/** The end of a request's history, if it has calls whose own spans are not in the file. */
function missedIn(history: readonly Entry[], incident: Incident, known: Set<SeenCall>): readonly Entry[] {
  const first = history.findIndex(
    (entry) => entry.role === 'assistant' && !entry.calls.every((call) => known.has(call)),
  );
  if (first === -1) return [];
  const before = history.findLastIndex(({ role }, at) => at < first && role !== 'assistant');
  const [turn, missed] = [history[before], history.slice(before + 1)];
  const isNewTurn = turn?.role === 'user' && !incident.hasOpenTurn;
  const unknown = missed.filter((entry) => entry.role !== 'assistant' || !entry.calls.some((call) => known.has(call)));
  return isNewTurn ? [turn, ...unknown] : unknown;
}

function addCall(incident: Incident, call: SeenCall, from: number, claimed: Set<SeenCall>): void {
  const open = incident.calls
    .slice(from)
    .filter(
      (asked) => asked.name === call.name && !claimed.has(asked) && !(asked.id && call.id && asked.id !== call.id),
    );
  const asked =
    open.findLast(({ id, args }) => (id && id === call.id) || equalJson(unwrapped(args), unwrapped(call.args))) ??
    open.find(({ result }) => result === undefined);
  claimed.add(asked ?? call);
  incident.ran.push(asked ?? call);
  if (asked) {
    Object.assign(asked, { args: asked.args ?? call.args, result: call.result ?? asked.result });
    return;
  }
  incident.answers.push({ text: '', calls: [call] });
  incident.note(
    `In doubt. No answer in the trace asks for a call of ${print(call.name)}, so it is a step of its own. Remove it if the agent's code makes it.`,
  );
}
