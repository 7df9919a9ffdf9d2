import type { ScenarioRecord } from '../../../run/record/record';
import { count, grouped } from '../../../util/text/count';
import { isDoubt } from '../../doubts';
import { headline } from '../../findings-text';
import { scenarios } from './data';
import { button, el, facts, fill, type Child } from './dom';
import type { Match } from './filter';
import { roveWithArrows } from './keys';
import { paged, type Paged } from './lazy';
import { markCurrent, runCells } from './marks';
import { harmsOf, linkTo, mostTellingRun, type Place } from './places';

const ROWS_PER_PAGE = 100;

/** Scenarios down, runs across. */
export class Grid {
  readonly element = el('div', 'grid');
  readonly tally = el('p', { class: 'tally muted', role: 'status' });
  matches: readonly Match[] = [];
  private rows: Paged | undefined;
  private readonly rowOf = new Map<ScenarioRecord, HTMLElement>();
  private place: Place = {};
  private readonly setTabStop = roveWithArrows(this.element, '.row');

  constructor(private readonly clearFilters: () => void) {}

  show(matches: readonly Match[]): void {
    this.matches = matches;
    this.rowOf.clear();
    let lastSource: string | undefined;
    this.rows = paged(el('ul', { 'aria-label': 'Scenarios and their runs' }), matches, ROWS_PER_PAGE, (match) => {
      const source = facts(match.scenario.file, match.scenario.project);
      const heading = source !== lastSource && el('p', 'source muted', source);
      lastSource = source;
      return el('li', {}, heading, this.drawRow(match));
    });
    const none = el('p', 'empty', 'No scenario matches. ', button('link', this.clearFilters, 'Clear the filters'));
    fill(this.element, matches.length === 0 && scenarios.length > 0 ? none : this.rows.element);
    this.element.scrollTop = 0;
    const runs = matches.reduce((sum, match) => sum + match.runs.length, 0);
    const part = matches.length < scenarios.length ? `${grouped(matches.length)} of ` : '';
    fill(this.tally, `${part}${count(scenarios.length, 'scenario')}, ${count(runs, 'run')}`);
    this.markPlace();
  }

  select(place: Place): void {
    this.place = place;
    this.rows?.reach(this.matches.findIndex(({ scenario }) => scenario === place.scenario));
    this.markPlace()?.scrollIntoView({ block: 'nearest' });
  }

  get isDrawn(): boolean {
    return this.rows !== undefined;
  }

  get drawn(): number {
    return this.rowOf.size;
  }

  scrollTo(top: number, rows: number): void {
    this.rows?.reach(rows - 1);
    this.element.scrollTop = top;
  }

  focus(options?: FocusOptions): void {
    this.element.querySelector<HTMLElement>('a[tabindex="0"]')?.focus(options);
  }

  private markPlace(): HTMLElement | undefined {
    const { scenario, run } = this.place;
    const row = scenario && this.rowOf.get(scenario);
    this.element.querySelector('.selected')?.classList.remove('selected');
    row?.classList.add('selected');
    markCurrent(this.element, scenario && linkTo(scenario, run));
    // On the way back to the overview, the reader's place in the grid is kept.
    const kept = this.element.querySelector('a[tabindex="0"]') ?? this.element.querySelector('a');
    this.setTabStop(row ? (row.querySelector('[aria-current]') ?? row.querySelector('a')) : kept);
    return row;
  }

  private drawRow({ scenario, runs }: Match): Child {
    const narrowed = runs.length < scenario.runs.length;
    const href = linkTo(scenario, narrowed ? mostTellingRun(runs) : undefined);
    const name = el('a', { class: 'name', href, title: scenario.name }, scenario.name);
    const cells = el('span', 'cells', runCells(scenario));
    if (narrowed && cells.childElementCount < scenario.runs.length) fill(cells, runCells(scenario, runs));
    else if (narrowed) {
      scenario.runs.forEach((run, index) => cells.children[index]?.classList.toggle('faded', !runs.includes(run)));
    }
    const harms = harmsOf(scenario).length;
    const cause = facts(harms > 0 && `harm in ${count(harms, 'probe')}`, causeOf({ scenario, runs }));
    const row = el(
      'div',
      `row ${harms > 0 ? 'failed' : scenario.status}`,
      el('div', 'label', name, cause && el('p', 'cause muted', cause)),
      cells,
    );
    for (const link of row.querySelectorAll('a')) link.tabIndex = -1;
    this.rowOf.set(scenario, row);
    return row;
  }
}

function causeOf({ scenario, runs }: Match): string {
  const { problems, status, expectedToFail, warnings = [] } = scenario;
  const found = headline(mostTellingRun(runs)?.findings ?? []);
  const doubts = warnings.filter(isDoubt).length;
  return facts(
    expectedToFail ? 'expected to fail' : status === 'passed' && found !== '' && 'passes its minPassRate',
    problems[0]?.split('\n', 1)[0] ?? found,
    doubts > 0 && count(doubts, 'doubt'),
    warnings.length > doubts && 'advice',
  );
}
