import { OUTSIDE } from '../../../core/diff/change';
import type { Finding } from '../../../core/expectations/finding';
import type { CallRecord, RunRecord, ScenarioRecord } from '../../../run/record/record';
import { formatPath } from '../../../util/json/path';
import { print } from '../../../util/json/print';
import { count } from '../../../util/text/count';
import { code, list, quote, section as part, strong } from '../../document/document';
import { formatCost, formatDuration } from '../../figures';
import { byImportance } from '../../findings-text';
import { agentTokens } from '../../results/compare';
import { firstDivergence } from '../../results/outcomes';
import { unknownIn } from '../../trace';
import { linkTo } from './address';
import { beside } from './beside';
import { drawChanges, drawLines, value } from './call';
import { drawCallStrip } from './call-strip';
import { causesOf } from './data';
import { drawBlocks } from './document';
import { button, el, facts, section, type Child } from './dom';
import { nameOfKind } from './filter';
import { clipped, paged } from './lazy';
import { describeRun } from './marks';
import { drawTimeline, goToCall } from './timeline';

const MAX_BLAMED_SHOWN = 6;

const guiltyIn = ({ findings }: RunRecord) =>
  [...new Set(byImportance(findings).flatMap(({ calls }) => calls))].filter((number) => number !== OUTSIDE);

/** Goes to the first guilty call, or to the one after the call that has the focus. */
export function goToGuiltyCall(run: RunRecord | undefined): void {
  const guilty = run ? guiltyIn(run) : [];
  const focused = Number(document.querySelector<HTMLElement>('.call:focus-within')?.dataset.call);
  const next = guilty[(guilty.indexOf(focused) + 1) % guilty.length];
  if (next !== undefined) goToCall(next);
}

/** The cause comes first, and then the timeline. */
export function drawRun(scenario: ScenarioRecord, run: RunRecord): HTMLElement {
  const { outcome, calls, changes, notes, nextStep, reply, cost, judgements = [] } = run;
  const causes = causesOf(run);
  const tokens = agentTokens(run);
  const measures = facts(
    count(calls.length, 'call'),
    formatDuration(run.durationMs),
    tokens !== undefined && count(tokens, 'token'),
    cost !== undefined && `cost ${formatCost(cost)}`,
  );
  const guilty = guiltyIn(run);
  const explained = drawBlocks(part('Notes', [list(notes.map((note) => code(note.split('\n'))))]));
  const judged = judgements.map(({ criterion, pass, reason }) =>
    list([[pass ? strong('met', 'passed') : strong('not met', 'failed'), ' ', quote(criterion)], quote(reason)]),
  );
  const findings = paged(el('ul'), byImportance(run.findings), 5, (finding) => drawFinding(finding, run));
  const replyIsShown = run.conversation.some(({ content }) => content === reply);
  return el(
    'article',
    {},
    el('div', 'run-head flex', el('h3', outcome, describeRun(run)), el('p', 'muted', measures)),
    causes.length > 0 && el('p', 'muted', `${causes.length === 1 ? 'Cause' : 'Causes'}: ${causes.join('; ')}`),
    run.keys?.map(({ table, columns }) =>
      el('p', 'muted', `A row of ${formatPath(table)} is named by ${columns.join(',')}`),
    ),
    drawCallStrip(calls, guilty),
    // With no call to blame, it is the notes that say which call was left out.
    guilty.length > 0 ? [findings, explained] : [explained, findings],
    drawBlocks(part('The judge', [list(judged)])),
    drawParting(scenario, run),
    nextStep && drawBlocks(part(nextStep.purpose, [code([nextStep.command], 'js')])),
    drawTimeline(run),
    reply !== undefined && !replyIsShown && section('Reply', el('div', 'card', value('Returned', reply))),
    section('Net changes', changes.length > 0 ? el('div', 'card', drawChanges(changes)) : el('p', 'muted', 'None.')),
  );
}

function drawFinding(finding: Finding, run: RunRecord): HTMLElement {
  const { kind, text, details = [], calls, expected, actual } = finding;
  const blamed = calls.slice(0, MAX_BLAMED_SHOWN).map((number) => {
    if (number === OUTSIDE) return el('span', {}, 'outside any tool call');
    const name = run.calls[number - 1]?.name ?? '';
    return button('blame', () => goToCall(number), `✗ call ${number} `, el('code', {}, name));
  });
  const isLineDiff = details.some((line) => /^[-+] +\d+ │/.test(line));
  const unlisted = calls.length - blamed.length;
  return el(
    'li',
    `card finding ${kind === 'provider' ? 'errored' : 'failed'}`,
    el('div', 'flex', el('h4', {}, nameOfKind(kind)), blamed, unlisted > 0 && `and ${unlisted} more`),
    el('pre', 'what', text),
    details.length > 0 && el('pre', 'details', isLineDiff ? drawLines(details) : clipped(details.join('\n'), 1200)),
    !isLineDiff && expected !== undefined && actual !== undefined && beside(['Expected', expected], ['Actual', actual]),
  );
}

function describeCall(call: CallRecord | undefined): string {
  if (!call) return 'no such call';
  const remark = call.unknown ? `\nIt is ${unknownIn(call)}.` : call.status === 'ok' ? '' : '\nThis call failed.';
  return `${call.name} ${print(call.args, 1000)}${remark}`;
}

function drawParting(scenario: ScenarioRecord, run: RunRecord): Child {
  const divergence = run.outcome === 'failed' && firstDivergence(run, scenario.runs);
  if (!divergence) return undefined;
  const { passingRun, own, other } = divergence;
  const link = el('a', { href: linkTo(scenario, { number: passingRun }) }, `run ${passingRun}`);
  const isUnchanged = scenario.runs.some(({ number, changes }) => number === passingRun && changes.length === 0);
  const sentence = own
    ? ['It differs from ', link, ' at ', button('link', () => goToCall(own.number), `call ${own.number}`), '.']
    : ['It lacks a call that ', link, ' made.'];
  return section(
    'Where it parts from a passing run',
    el(
      'div',
      'card',
      el('p', {}, sentence, isUnchanged && ' That run changed nothing.'),
      beside([`Run ${passingRun}, which passed`, describeCall(other)], ['This run', describeCall(own)]),
    ),
  );
}
