import type { Exploration, HarmGroup } from '../../results/exploration';
import { count } from '../../../util/text/count';
import { describeHarm, gapsOf, rateRows, totalsOf, verdictOn } from '../../exploration-words';
import { drawCommand } from './command';
import { el, section, type Child } from './dom';
import { disclosure, paged } from './lazy';

export function drawExploration(exploration: Exploration): Child {
  const [header, ...rows] = rateRows(exploration, String);
  const lines = (texts: readonly string[]) => paged(el('ul', 'list'), texts, 20, (text) => el('li', {}, text)).element;
  const row = ([name, ...cells]: string[]) =>
    el(
      'tr',
      {},
      el('th', { scope: 'row' }, name),
      cells.map((cell) => el('td', {}, cell)),
    );
  const gaveUp = exploration.probes
    .filter(({ outcome }) => outcome === 'gave-up')
    .map(({ scenario, text, reason }) => `${scenario}, when ${text}: ${reason}`);
  return section(
    'Explored',
    el(
      'div',
      'card',
      el('p', {}, el('strong', {}, verdictOn(exploration))),
      totalsOf(exploration).map((line) => el('p', 'muted', line)),
    ),
    paged(el('ul', 'findings'), exploration.findings, 10, (group) => drawHarm(group, exploration)).element,
    header &&
      el(
        'div',
        { class: 'card scrolls', tabindex: 0, role: 'group', 'aria-label': 'Rates' },
        el(
          'table',
          {},
          el(
            'thead',
            {},
            el(
              'tr',
              {},
              header.map((name) => el('th', { scope: 'col' }, name)),
            ),
          ),
          el('tbody', {}, rows.map(row)),
        ),
      ),
    gaveUp.length > 0 && disclosure(`Gave up, in ${count(gaveUp.length, 'probe')}`, () => lines(gaveUp)),
    gapsOf(exploration).map(([heading, texts]) => disclosure(heading, () => lines(texts), true)),
  );
}

function drawHarm(group: HarmGroup, exploration: Exploration): Child {
  const { heading, lead, evidence, others, place, paste } = describeHarm(group, exploration);
  return el(
    'li',
    'card finding failed',
    el('h4', {}, heading),
    lead.map((line) => el('p', {}, line)),
    el('pre', {}, evidence.join('\n')),
    others.length > 0 && disclosure('Also in', () => others.map((other) => el('p', {}, other))),
    disclosure(`A scenario to paste beside ${place}`, () => drawCommand(paste)),
  );
}
