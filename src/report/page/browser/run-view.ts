import { OUTSIDE } from '../../../core/diff/change';
import { formatPath } from '../../../util/json/path';
import { agentTokens } from '../../results/compare';
import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { code, list, quote, section as part, strong } from '../../document/document';
import { formatCost, formatDuration } from '../../figures';
import { byImportance } from '../../findings-text';
import { drawChanges, value } from './call';
import { drawCallStrip } from './call-strip';
import { drawBlock } from './document';
import { el, facts, section } from './dom';
import { drawFindings, drawParting } from './findings';
import { describeRun } from './marks';
import { causesOf } from './places';
import { Timeline } from './timeline';

export interface RunView {
  element: HTMLElement;
  /** Goes to the next guilty call each time. */
  goToGuiltyCall(): void;
}

/** The cause comes first, and then the timeline. */
export function drawRun(scenario: ScenarioRecord, run: RunRecord): RunView {
  const { outcome, calls, changes, notes, nextStep, reply, cost, judgements = [] } = run;
  const causes = causesOf(run);
  const timeline = new Timeline(run);
  const goToCall = (number: number) => timeline.goToCall(number);
  const tokens = agentTokens(run);
  const measures = facts(
    count(calls.length, 'call'),
    formatDuration(run.durationMs),
    tokens !== undefined && count(tokens, 'token'),
    cost !== undefined && `cost ${formatCost(cost)}`,
  );
  const guilty = [...new Set(byImportance(run.findings).flatMap((finding) => finding.calls))].filter(
    (number) => number !== OUTSIDE,
  );
  const explained = drawBlock(part('Notes', [list(notes.map((note) => code(note.split('\n'))))]), true);
  const judged = judgements.map(({ criterion, pass, reason }) =>
    list([[pass ? strong('met', 'passed') : strong('not met', 'failed'), ' ', quote(criterion)], quote(reason)]),
  );
  const findings = drawFindings(run, goToCall);
  const replyIsShown = run.conversation.some(({ content }) => content === reply);
  const element = el(
    'article',
    {},
    el('div', 'run-head flex', el('h3', outcome, describeRun(run)), el('p', 'muted', measures)),
    causes.length > 0 && el('p', 'muted', `${causes.length === 1 ? 'Cause' : 'Causes'}: ${causes.join('; ')}`),
    run.keys?.map(({ table, columns }) =>
      el('p', 'muted', `A row of ${formatPath(table)} is named by ${columns.join(',')}`),
    ),
    drawCallStrip(calls, guilty, goToCall),
    // With no call to blame, it is the notes that say which call was left out.
    guilty.length > 0 ? [findings, explained] : [explained, findings],
    drawBlock(part('The judge', [list(judged)]), true),
    drawParting(scenario, run, goToCall),
    nextStep && drawBlock(part(nextStep.purpose, [code([nextStep.command], 'js')]), true),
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
