import type { Change } from '../../../core/diff/change';
import { groupByEndState } from '../../results/outcomes';
import type { RunRecord, ScenarioRecord } from '../../../run/record/record';
import { count } from '../../../util/text/count';
import { drawChanges } from './call';
import { el, type Child } from './dom';
import { disclosure, paged } from './lazy';
import { runCell, runCells } from './marks';

const MAX_NUMBERED = 8;

const keyOf = ({ kind, path, after }: Change) => JSON.stringify([kind, path, after]);
const changesOf = (group: readonly RunRecord[]) => group[0]?.changes ?? [];

export function drawEndStates(scenario: ScenarioRecord): Child {
  const groups = groupByEndState(scenario.runs);
  if (groups.flat().length < 2) return undefined;
  const summary = groups.length === 1 ? 'All judged runs left one end state' : `${groups.length} distinct end states`;
  return disclosure(summary, () => {
    // What every group did cannot tell one from another, and is only counted.
    const keys = groups.map((group) => new Set(changesOf(group).map(keyOf)));
    const isCommon = (key: string) => groups.length > 1 && keys.every((own) => own.has(key));
    const draw = (runs: RunRecord[]) => {
      const own = changesOf(runs).filter((change) => !isCommon(keyOf(change)));
      const common = changesOf(runs).length - own.length;
      const rest = `${own.length > 0 ? 'and' : 'only'} the ${count(common, 'change')} that all have`;
      const numbered = runs.length <= MAX_NUMBERED && runs.map((run) => runCell(scenario, run, true));
      return el(
        'li',
        {},
        el('span', 'cells', numbered || runCells(scenario, runs)),
        el('div', {}, drawChanges(own), el('p', 'muted', common > 0 ? rest : own.length === 0 && 'nothing changed')),
      );
    };
    return paged(el('ul', 'card list end-states'), groups, 10, draw).element;
  });
}
