import type { Finding, FindingKind } from '../expectations/finding';
import { print } from '../json/print';
import type { CallRecord } from '../results/record';
import { count, numbered } from '../text/count';
import { oneLine } from '../text/one-line';
import { formatTrace } from './trace';

export const MAX_LINES = 56;

/** In the order shown, causes before their effects. A noun is counted; a phrase stands as it is. */
const HEADINGS: Record<FindingKind, { noun: string } | { phrase: string }> = {
  author: { phrase: 'a mistake in the test' },
  violation: { noun: 'violation' },
  provider: { phrase: 'errored' },
  'late-call': { noun: 'late call' },
  crash: { phrase: 'crashed' },
  timeout: { phrase: 'timed out' },
  'call-limit': { phrase: 'too many calls' },
  'unexpected-call': { noun: 'unexpected call' },
  'unexpected-change': { noun: 'unexpected change' },
  'wrong-value': { noun: 'wrong value' },
  'missing-change': { noun: 'missing change' },
  'missing-call': { noun: 'missing call' },
  reply: { phrase: 'wrong reply' },
  assertion: { phrase: 'an assertion failed' },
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

export interface Evidence {
  findings: readonly Finding[];
  calls: readonly CallRecord[];
  notes?: readonly string[];
  reply?: unknown;
}

/** The one layout for every failure: what is wrong, then the calls with the guilty ones marked, then the reply. */
export function formatEvidence({ findings, calls, notes = [], reply }: Evidence, room = MAX_LINES): string[] {
  const sorted = byImportance(findings);
  const noteLines = fit(
    notes.flatMap((note) => note.split('\n', 20).map((line) => oneLine(line, 240))),
    Math.max(3, Math.floor(room / 4)),
  );
  const replyLines =
    reply === undefined ? [] : [`Reply: ${print(reply, findings.some(({ kind }) => kind === 'reply') ? 400 : 160)}`];
  const left = room - noteLines.length - replyLines.length - 1;
  const findingLines = formatFindings(sorted, left - Math.min(calls.length || 1, Math.floor(left * 0.4)));
  const guilty = new Set(sorted.flatMap((finding) => finding.calls));
  const trace = formatTrace(calls, guilty, left - findingLines.length);
  return indent([...findingLines, ...noteLines, '', ...trace, ...replyLines]);
}

function formatFindings(findings: readonly Finding[], room: number): string[] {
  const shown = findings.length > room ? findings.slice(0, Math.max(1, room - 1)) : findings;
  const rest = findings.length > shown.length ? [`… and ${findings.length - shown.length} more`] : [];
  let spare = room - shown.length - rest.length;
  let withDetails = shown.filter(({ details }) => details?.length).length;
  const lines = shown.flatMap(({ text, details = [], calls }) => {
    const fitted = details.length === 0 ? [] : fit(details, Math.ceil(spare / withDetails--));
    spare -= fitted.length;
    return [calls.length > 0 ? `${text}   by ${numbered('call', calls)}` : text, ...indent(fitted)];
  });
  return [...lines, ...rest];
}

export function fit(lines: readonly string[], room: number): readonly string[] {
  if (lines.length <= room) return lines;
  if (room <= 0) return [];
  return [...lines.slice(0, room - 1), `${lines[room - 1]}   (and ${count(lines.length - room, 'more line')})`];
}

export function indent(lines: readonly string[]): string[] {
  // Jest takes the first line that starts with "at" for the start of the stack, and would point at the wrong place.
  return lines.map((line) => (line === '' ? '' : `  ${line.replace(/^(\s*)at\s/, '$1↳ at ')}`));
}
