import type { RunRecord } from '../../run/record/record';
import type { Expectations } from '../../run/spec';
import { fieldLines, toCode } from '../../util/json/code';
import { print } from '../../util/json/print';
import { oneLine } from '../../util/text/one-line';
import { auditDetails } from '../audit/audit-text';
import { verdictOf, type ScenarioAudit } from '../audit/record';
import type { CommandVerdict } from '../frame';
import type { KnownCalls } from '../history';
import type { ChangedPlace } from './suggest-ignore';

const MAX_SURVIVORS_NAMED = 3;

export interface Proved {
  expect: Expectations;
  audit: ScenarioAudit;
  /** The scenario is about its answer, which no check reads. */
  passesAnyAnswer: boolean;
}

/** What has come of one draft: its `code` and `audit`, or else a `problem`. */
export interface Drafted {
  /** The value for `expect`, in hexadecimal, so that the journal does not take `token: expect.any(String)` for a credential. */
  code?: string;
  audit?: ScenarioAudit;
  problem?: string;
  /** The problem says nothing of the agent. */
  isUndecided?: boolean;
  places: ChangedPlace[];
  advice: readonly string[];
  /** Its calls, for the audits of other drafts. */
  known?: KnownCalls;
  /** Its runs reach something real, so they are not to be played again. */
  usedDeclared?: boolean;
}

export const UNFINISHED: Drafted = { problem: 'It was not finished.', isUndecided: true, places: [], advice: [] };

/** Thrown for a draft that cannot be written. The message says why. */
export class Unwritten extends Error {
  constructor(
    lines: readonly string[],
    readonly isUndecided = false,
  ) {
    super(lines.join('\n'));
  }
}

export const packCode = (code: string) => Buffer.from(code).toString('hex');
export const unpackCode = (packed: string) => Buffer.from(packed, 'hex').toString();

/** The checks as code, with comments on what they let through. */
export function formatChecks(
  { expect, audit: { idle, survivors }, passesAnyAnswer }: Proved,
  { conversation }: RunRecord,
): string {
  const reply = conversation.find(({ role, content }) => role === 'assistant' && content)?.content;
  const more = survivors.length - MAX_SURVIVORS_NAMED;
  const comments = [
    ...(passesAnyAnswer ? [`Any answer passes. In run 1 it was: ${print(reply, 100)}`] : []),
    ...(idle === 'survived' ? ['Weak: this passes an agent that does nothing.'] : []),
    ...survivors
      .slice(0, MAX_SURVIVORS_NAMED)
      .map(({ description }) => `Weak: this passes an agent that ${description}`),
    ...(more > 0 ? [`The audit lists ${more} more.`] : []),
  ];
  if (comments.length === 0) return packCode(toCode(expect));
  return packCode(
    ['{', ...comments.map((line) => `  // ${oneLine(line, 300)}`), ...fieldLines(expect), '}'].join('\n'),
  );
}

export function verdictOn({ audit, problem, isUndecided }: Drafted): CommandVerdict {
  if (problem !== undefined || !audit) return isUndecided ? 'undecided' : 'failed';
  return ({ strong: 'passed', weak: 'failed', 'not audited': 'undecided' } as const)[verdictOf(audit)];
}

export function describeDrafted(name: string, { audit, problem, advice }: Drafted): string[] {
  const verdict = problem === undefined && audit && verdictOf(audit);
  const label = !verdict ? 'NOT WRITTEN' : verdict === 'weak' ? 'written, WEAK' : `written, ${verdict}`;
  const details = [...(problem?.split('\n') ?? (audit ? auditDetails(audit) : [])), ...advice];
  return [`  ${label.padEnd(16)} ${oneLine(name)}`, ...details.map((line) => `      ${oneLine(line, 2100)}`.trimEnd())];
}
