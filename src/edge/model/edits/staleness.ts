import { diffValues } from '../../../core/diff/diff-values';
import { formatChange } from '../../../core/diff/format-change';
import { lineDiff } from '../../../core/diff/line-diff';
import { Shape } from '../../../core/diff/shape';
import { groupBy } from '../../../util/json/group-by';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { formatPath } from '../../../util/json/path';
import { print, printBoth } from '../../../util/json/print';
import { parseJson } from '../../../util/json/parse-json';
import { commonLength } from '../../../util/text/common-length';
import { oneLine } from '../../../util/text/one-line';
import { recordIn, stringIn } from '../protocols/loose';
import type { Protocol, RequestedCall, SentMessage } from '../protocols/protocol';
import type { Line } from './align-lines';
import type { Hunk } from './hunks';
import { withoutInstructions, type Part } from './setup';

const ORDER: Part[] = ['model', 'instructions', 'tools', 'options'];
const WIDTH = 240;
const WRAP = 200;
const CONTEXT = 40;
const MAX_LINES = 40;
const MAX_DIFFERENCES = 6;

/** A place in which a request differs from its recording. */
export interface Staleness {
  part: Part | 'tool-result' | 'conversation';
  /** As in "the description of refund". */
  place: string;
  /** `-` is what was recorded, and `+` what is sent now. */
  lines: string[];
}

export const formatStaleness = ({ place, lines }: Staleness) => [`In ${place}:`, ...lines];

/** With `inFull`, no line is cut or left out. */
export function describeHunks(hunks: readonly Hunk[], inFull = false): Staleness[] {
  // A moved line has one id for both of its places.
  const distinct = [...new Map(hunks.map((hunk) => [`${hunk.id} ${!hunk.lines?.old}`, hunk])).values()];
  distinct.sort((one, other) => ORDER.indexOf(one.part) - ORDER.indexOf(other.part));
  return [...groupBy(distinct, placeOf)].map(([place, own]) => {
    const lines = own.flatMap((hunk) => linesOf(hunk, inFull));
    return { part: own[0]?.part ?? 'options', place, lines: inFull ? lines : atMost(lines, MAX_LINES) };
  });
}

export const atMost = (lines: string[], most: number) =>
  lines.length > most ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;

function placeOf({ aspect, ...hunk }: Hunk): string {
  if (aspect) return `the ${aspect} of ${placeOf(hunk)}`;
  const { part, path, tool } = hunk;
  if (part === 'options') return `the option ${formatPath(path)}`;
  if (tool === undefined || path.at(-1) === tool) return `the ${part}`;
  const inner = path
    .slice(path.indexOf(tool) + 1)
    .filter((step, at) => at > 0 || !/^(function|toolSpec)$/.test(`${step}`));
  return `the ${formatPath(inner)} of ${oneLine(tool, 60)}`;
}

function linesOf({ part, path, tool, lines, before, after }: Hunk, inFull: boolean): string[] {
  if (lines) {
    const [old = '', now = ''] = [lines.old, lines.now].map((line) => `${line?.gap === ' ' ? '… ' : ''}${line?.text}`);
    const [oldRows, nowRows] = inFull ? [old, now].map(wrapped) : fromNearDifference(old, now).map((text) => [text]);
    return [...numbered('-', lines.old, oldRows), ...numbered('+', lines.now, nowRows)];
  }
  const shown = (value: Json) => {
    if (tool !== undefined && path.at(-1) === tool) return [oneLine(tool, 60)];
    return part === 'instructions' && isList(value) ? value.flatMap(formsIn) : [print(value, WIDTH)];
  };
  const side = (sign: string, value: Json | undefined) =>
    value === undefined ? [] : shown(value).map((line) => `${sign} ${line}`);
  return [...side('-', before), ...side('+', after)];
}

/** A field of instructions, with a line for each of its blocks or messages. */
function formsIn(entry: Json): string[] {
  const { field, value = null } = recordIn(entry);
  return (isList(value) ? value : [value]).map((item) => `${stringIn(field)}: ${oneLine(JSON.stringify(item), WIDTH)}`);
}

const wrapped = (text: string) => text.match(new RegExp(`[^]{1,${WRAP}}(?: |$)|[^]{${WRAP}}`, 'gu')) ?? [''];

/** Long lines, cut short, would look the same. */
function fromNearDifference(old: string, now: string): [string, string] {
  const shared = commonLength(old, now);
  const from = old.indexOf(' ', shared - CONTEXT);
  if (shared < WIDTH - CONTEXT) return [old, now];
  const cut = (text: string) => `… ${text.slice(from === -1 || from > shared ? shared - CONTEXT : from + 1)}`;
  return [cut(old), cut(now)];
}

function numbered(sign: string, line: Line | undefined, rows: readonly string[] = []): string[] {
  return line ? rows.map((row) => `${sign} ${line.number} │ ${oneLine(row.replaceAll('\t', '  '), WIDTH)}`) : [];
}

/** Where two requests' conversations first part, if they do. `calls` are those that the model has asked for. */
export function describeTalk(
  protocol: Protocol,
  requests: [recorded: JsonObject, sent: JsonObject],
  calls: readonly RequestedCall[],
): Staleness[] {
  const [recorded = {}, sent = {}] = requests.map((request) => withoutInstructions(protocol, request));
  if (diffValues(recorded, sent, [], new Shape()).length === 0) return [];
  const [old, now] = [protocol.messagesIn(recorded), protocol.messagesIn(sent)];
  const at = now.findIndex(({ text }, position) => text !== old[position]?.text);
  const [before, after] = [old[at], now[at]];
  if (!before || before.role !== after?.role) {
    const { conversation } = protocol;
    const [one, other] = requests.map((request) => request[conversation]);
    const differences = diffValues(one, other, [conversation], new Shape());
    const lines = atMost(differences.map(formatChange), MAX_DIFFERENCES);
    return [{ part: 'conversation', place: 'the conversation', lines }];
  }
  if (after.role !== 'tool')
    return [{ part: 'conversation', place: `a message of the ${after.role}`, lines: bothTexts(before, after) }];

  const earlier = now.slice(0, at).filter(({ role }) => role === 'tool').length;
  const call = calls.find(({ id }) => id && id === after.callId) ?? calls[earlier];
  const [one, other] = [before, after].map(({ text }) => parseJson(text));
  const fields = [one, other].every((value) => isRecord(value) || isList(value))
    ? diffValues(one, other, [], new Shape()).filter(({ path }) => path.length > 0)
    : [];
  const lines = [
    ...(call ? [`${oneLine(call.name, 60)} ${print(parseJson(call.args) ?? call.args, WIDTH)} returned`] : []),
    ...bothTexts(before, after),
    ...atMost(fields.map(formatChange), MAX_DIFFERENCES),
  ];
  return [{ part: 'tool-result', place: `the result of ${oneLine(call?.name ?? 'a tool', 60)}`, lines }];
}

function bothTexts({ text: old }: SentMessage, { text: now }: SentMessage): string[] {
  const lines = lineDiff(old, now);
  if (lines.length > 0) return atMost(lines, MAX_LINES);
  const isShort = Math.max(old.length, now.length) <= WIDTH && parseJson(old) !== undefined;
  const [before, after] = isShort ? [old, now].map((text) => oneLine(text, WIDTH)) : printBoth(old, now, WIDTH);
  return [`- ${before}`, `+ ${after}`];
}
