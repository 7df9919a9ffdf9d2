import { OUTSIDE } from '../../../core/diff/change';
import { formatPath } from '../../../util/json/path';
import { agentTokens } from '../../results/compare';
import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { byImportance } from '../../findings-text';
import { drawChanges, value } from './call';
import { drawCallStrip } from './call-strip';
import { drawCommand } from './command';
import { el, facts, section } from './dom';
import { drawFindings, drawJudgements, drawParting } from './findings';
import { clipped } from './lazy';
import { describeRun } from './marks';
import type { Places } from './places';
import { Timeline } from './timeline';
import { formatCost, formatDuration, formatTokens } from './units';

export interface RunView {
  element: HTMLElement;
  /** Each use goes on to the next one. */
  goToGuiltyCall(): void;
}

/** The cause comes first, and the story after it. */
export function drawRun(places: Places, scenario: ScenarioRecord, run: RunRecord, causes: readonly string[]): RunView {
  const { outcome, calls, changes, notes, nextStep, reply, cost } = run;
  const timeline = new Timeline(run);
  const goToCall = (number: number) => timeline.goToCall(number);
  const tokens = agentTokens(run);
  const measures = facts(
    count(calls.length, 'call'),
    formatDuration(run.durationMs),
    tokens !== undefined && formatTokens(tokens),
    cost !== undefined && `cost ${formatCost(cost)}`,
  );
  const explanations = notes.map((note) => el('li', {}, el('pre', {}, clipped(note, 1200))));
  const guilty = [...new Set(byImportance(run.findings).flatMap((finding) => finding.calls))].filter(
    (number) => number !== OUTSIDE,
  );
  const explained = notes.length > 0 && section('Notes', el('ul', 'card list', explanations));
  const findings = drawFindings(run, goToCall);
  const replyIsShown = run.conversation.some(({ content }) => content === reply);
  const element = el(
    'article',
    {},
    el('div', 'run-head', el('h3', outcome, describeRun(run)), el('p', 'muted', measures)),
    causes.length > 0 && el('p', 'muted', `${causes.length === 1 ? 'Cause' : 'Causes'}: ${causes.join('; ')}`),
    run.keys?.map(({ table, columns }) =>
      el('p', 'muted', `A row of ${formatPath(table)} is named by ${columns.join(',')}`),
    ),
    drawCallStrip(calls, guilty, goToCall),
    // With no call to blame, it is the notes that say which call was left out.
    guilty.length > 0 ? [findings, explained] : [explained, findings],
    drawJudgements(run),
    drawParting(places, scenario, run, goToCall),
    nextStep && section(nextStep.purpose, drawCommand(nextStep.command)),
    timeline.element,
    reply !== undefined && !replyIsShown && section('Reply', el('div', 'card', value('Returned', reply))),
    section('Net changes', changes.length > 0 ? el('div', 'card', drawChanges(changes)) : el('p', 'muted', 'None.')),
  );
  let visits = 0;
  const goToGuiltyCall = () => {
    const number = guilty[visits++ % guilty.length];
    if (number !== undefined) goToCall(number);
  };
  return { element, goToGuiltyCall };
}
