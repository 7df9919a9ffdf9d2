import type { FindingKind } from '../../../expectations/finding';
import type { ScenarioRecord } from '../../../results/record';
import { grouped } from '../../../text/count';
import { button, el } from './dom';
import { isShown, variantOf, type Filter, type Show } from './filter';

const SHOWS: Record<Show, string> = {
  all: 'All',
  failed: 'Failed',
  flaky: 'Flaky',
  errored: 'Errored',
  passed: 'Passed',
};

export const nameOfKind = (kind: FindingKind) => kind.replace('-', ' ');

/** How many runs have each kind of finding, the commonest first. */
export function countKinds(scenarios: readonly ScenarioRecord[]): [FindingKind, number][] {
  const counts = new Map<FindingKind, number>();
  for (const { findings } of scenarios.flatMap(({ runs }) => runs)) {
    for (const kind of new Set(findings.map(({ kind }) => kind))) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return [...counts].sort((one, other) => other[1] - one[1]);
}

export class FilterBar {
  readonly element: HTMLElement;
  readonly search = el('input', {
    type: 'search',
    'aria-label': 'Search',
    placeholder: 'Search names, calls and messages',
    spellcheck: 'false',
    autocomplete: 'off',
  });
  private filter: Filter = { search: '', show: 'all' };
  private readonly shows: [Show, HTMLElement][];
  private readonly kinds: HTMLSelectElement;
  private readonly variants: HTMLSelectElement;

  constructor(
    scenarios: readonly ScenarioRecord[],
    private readonly onChange: (filter: Filter) => void,
  ) {
    this.search.addEventListener('input', () => this.set({ search: this.search.value }));
    this.shows = (Object.keys(SHOWS) as Show[]).flatMap((show): [Show, HTMLElement][] => {
      const amount = scenarios.filter((scenario) => isShown(scenario, show)).length;
      const label = [`${SHOWS[show]} `, el('span', 'amount', grouped(amount))];
      return amount > 0 ? [[show, button({}, () => this.set({ show }), label)]] : [];
    });
    const kinds = countKinds(scenarios).map(([kind]) => kind);
    this.kinds = menu('Finding', kinds, nameOfKind, (kind) => this.set({ kind }));
    const variants = [...new Set(scenarios.flatMap((scenario) => variantOf(scenario) ?? []))];
    this.variants = menu('Variant', variants, String, (variant) => this.set({ variant }));
    this.element = el(
      'div',
      { class: 'filters', role: 'search' },
      this.search,
      el(
        'div',
        { class: 'switch', role: 'group', 'aria-label': 'Verdict' },
        this.shows.map(([, chip]) => chip),
      ),
      kinds.length > 0 && this.kinds,
      variants.length > 1 && this.variants,
    );
  }

  /** Clears every filter but those given. */
  reset(filter: Pick<Filter, 'kind'> = {}): void {
    this.search.value = '';
    this.variants.selectedIndex = 0;
    this.kinds.value = filter.kind ?? '';
    this.set({ search: '', show: 'all', variant: undefined, kind: filter.kind });
  }

  private set(change: Partial<Filter>): void {
    this.filter = { ...this.filter, ...change };
    for (const [show, chip] of this.shows) chip.setAttribute('aria-pressed', String(show === this.filter.show));
    this.onChange(this.filter);
  }
}

function menu<Value extends string>(
  label: string,
  values: readonly Value[],
  nameOf: (value: Value) => string,
  onChoose: (value: Value | undefined) => void,
): HTMLSelectElement {
  const select = el(
    'select',
    { 'aria-label': label },
    el('option', { value: '' }, `Any ${label.toLowerCase()}`),
    values.map((value) => el('option', { value }, nameOf(value))),
  );
  select.addEventListener('change', () => onChoose(values[select.selectedIndex - 1]));
  return select;
}
