import { OUTSIDE } from '../core/diff/change';
import type { Finding, FindingKind } from '../core/expectations/finding';
import { groupBy } from '../util/json/group-by';
import { print } from '../util/json/print';
import type { CallRecord, Turn } from '../run/record/record';
import { count, numbered } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { formatTrace, roomForGuilty } from './trace';

export const MAX_LINES = 56;

/** In the order shown, causes before their effects. A noun is counted; a phrase stands as it is. */
export const HEADINGS: Record<FindingKind, { noun: string; phrase?: never } | { phrase: string }> = {
  author: { phrase: 'a mistake in the test' },
  violation: { noun: 'violation' },
  refused: { noun: 'refused effect' },
  provider: { phrase: 'errored' },
  'late-call': { noun: 'late call' },
  crash: { phrase: 'crashed' },
  timeout: { phrase: 'timed out' },
  'call-limit': { phrase: 'too many calls' },
  'turn-limit': { phrase: 'too many turns' },
  'unexpected-call': { noun: 'unexpected call' },
  'unexpected-change': { noun: 'unexpected change' },
  'wrong-value': { noun: 'wrong value' },
  'missing-change': { noun: 'missing change' },
  'missing-call': { noun: 'missing call' },
  reply: { phrase: 'wrong reply' },
  'unfired-fault': { noun: 'unfired fault' },
  budget: { phrase: 'over budget' },
  judge: { phrase: 'the judge objected' },
  assertion: { phrase: 'an assertion failed' },
  draft: { phrase: 'a draft, with no checks yet' },
};
const KINDS = Object.keys(HEADINGS) as FindingKind[];

/** "1 violation, 2 unexpected changes" */
export function headline(findings: readonly Finding[]): string {
  return KINDS.flatMap((kind) => {
    const amount = findings.filter((finding) => finding.kind === kind).length;
    const heading = HEADINGS[kind];
    return amount === 0 ? [] : ['noun' in heading ? count(amount, heading.noun) : heading.phrase];
  }).join(', ');
}

export function byImportance(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((one, other) => KINDS.indexOf(one.kind) - KINDS.indexOf(other.kind));
}

interface Evidence {
  findings: readonly Finding[];
  calls: readonly CallRecord[];
  notes?: readonly string[];
  conversation?: readonly Turn[];
  reply?: unknown;
}

/** The one layout for every failure: what is wrong, then the calls with the guilty ones marked, then the reply. */
export function formatEvidence(
  { findings, calls, notes = [], conversation = [], reply }: Evidence,
  room = MAX_LINES,
): string[] {
  const sorted = byImportance(findings);
  const guilty = new Set(sorted.flatMap((finding) => finding.calls));
  const findingBlocks = sorted.map((finding) => ({ ...finding, details: finding.details ?? [] }));
  const noteBlocks = [...notes, ...tellingTurn(sorted, conversation)].map(noteBlock);
  const replyLines = reply === undefined ? [] : [`Reply: ${formatReply(reply, sorted)}`];

  const left = room - replyLines.length - 1;
  // A gap, a call and a gap.
  const leastTrace = Math.min(calls.length || 1, 3);
  const needs = [heightOf(findingBlocks), heightOf(noteBlocks), roomForGuilty(calls, guilty) - leastTrace];
  const [findingRoom = 0, noteRoom = 0] = share(needs, left - leastTrace);
  const lines = [...formatBlocks(findingBlocks, findingRoom), ...formatBlocks(noteBlocks, noteRoom)];
  return indent([...lines, '', ...formatTrace(calls, guilty, left - lines.length), ...replyLines]);
}

/** In a conversation, whether a call was allowed, or was still to come, mostly turns on what the user had just said. */
function tellingTurn(findings: readonly Finding[], conversation: readonly Turn[]): string[] {
  const [call] = findings.find(({ kind }) => kind === 'violation')?.calls ?? [];
  const turns = conversation.filter(({ role }) => role === 'user');
  if (turns.length < 2 || call === OUTSIDE) return [];
  if (call === undefined)
    return [
      `The conversation ended with turn ${turns.length}, in which the user said ${print(turns.at(-1)?.content, 140)}`,
    ];
  const index = turns.findLastIndex(({ callsBefore }) => callsBefore < call);
  return [
    `Call ${call} came after turn ${index + 1} of ${turns.length}, in which the user said ${print(turns[index]?.content, 140)}`,
  ];
}

/** A line, with the details that go under it while there is room. */
interface Block {
  kind: string;
  text: string;
  details: readonly string[];
  calls: readonly number[];
}

const heightOf = (blocks: readonly Block[]) => blocks.reduce((sum, { details }) => sum + 1 + details.length, 0);

export function findingLine({ text, calls }: Pick<Block, 'text' | 'calls'>): string {
  const made = calls.filter((number) => number !== OUTSIDE);
  const blame = [
    ...(made.length > 0 ? [`by ${numbered('call', made)}`] : []),
    ...(made.length < calls.length ? ['outside any tool call'] : []),
  ];
  return blame.length > 0 ? `${text}   ${blame.join(', and ')}` : text;
}

function noteBlock(note: string): Block {
  const [text = '', ...details] = note.split('\n', 20).map((line) => oneLine(line.trimStart(), 240));
  return { kind: 'note', text, details, calls: [] };
}

function formatBlocks(blocks: readonly Block[], room: number): string[] {
  const shown = blocks.length > room ? someOfEachKind(blocks, Math.max(1, room - 1)) : blocks;
  const rest = blocks.length > shown.length ? [`… and ${blocks.length - shown.length} more`] : [];
  const allDetails = shown.map(({ details }) => details);
  const rooms = share(allDetails, room - shown.length - rest.length);
  const lines = shown.flatMap(({ text, details, calls }, index) => {
    const fitted = fit(details, rooms[index] ?? 0);
    // A heading such as "has other values" says nothing alone, so with no line to spare it takes the first detail.
    const heading = fitted.length === 0 ? [text, ...fit(details, 1)].join('  ') : text;
    return [findingLine({ text: heading, calls }), ...indent(fitted)];
  });
  return room > 1 ? [...lines, ...rest] : lines.map((line) => [line, ...rest].join('   '));
}

/** So that a hundred unexpected changes cannot hide the one that is missing. */
function someOfEachKind(blocks: readonly Block[], room: number): Block[] {
  const byKind = [...groupBy(blocks, ({ kind }) => kind).values()];
  const rooms = share(byKind, room);
  return byKind.flatMap((group, index) => group.slice(0, rooms[index]));
}

/** A long text keeps its end too, which is where an agent says what it did. */
function formatReply(reply: unknown, findings: readonly Finding[]): string {
  const width = findings.some(({ kind }) => kind === 'reply') ? 400 : 160;
  if (typeof reply !== 'string' || reply.length < width - 1) return print(reply, width);
  const start = reply.slice(0, width * 0.25).replace(/[\ud800-\udbff]$/, '');
  const end = reply.slice(-width * 0.65).replace(/^[\udc00-\udfff]/, '');
  return print(`${start} … ${end}`, width + 20);
}

/** Deals out lines one at a time, the first need first, so that what one does not need goes to the others. A list needs a line for each item. */
export function share(wanted: readonly (number | readonly unknown[])[], room: number): number[] {
  const needs = wanted.map((need) => (typeof need === 'number' ? need : need.length));
  const given = needs.map(() => 0);
  let left = room;
  for (let round = 1; left > 0 && needs.some((need) => need >= round); round++) {
    for (const [index, need] of needs.entries()) if (need >= round && left-- > 0) given[index] = round;
  }
  return given;
}

export function fit(lines: readonly string[], room: number): readonly string[] {
  if (lines.length <= room) return lines;
  if (room <= 0) return [];
  // A program's output, whose lines begin with a bar, has the cause at its end.
  const output = lines.findIndex((line) => line.startsWith('| '));
  if (output >= 0 && output < room) return [...lines.slice(0, output), ...lines.slice(output - room)];
  return [...lines.slice(0, room - 1), `${lines[room - 1]}   (and ${count(lines.length - room, 'more line')})`];
}

export function indent(lines: readonly string[]): string[] {
  // Jest takes the first line that starts with "at" for the start of the stack, and would point at the wrong place.
  return lines.map((line) => (line === '' ? '' : `  ${line.replace(/^(\s*)at\s/, '$1↳ at ')}`));
}

/** The lines of `formatEvidence`, for a document, whose printer indents them itself. */
export const unindent = (lines: readonly string[]) => lines.map((line) => line.replace(/^ {2}/, ''));
