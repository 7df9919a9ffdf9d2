import type { Results } from '../../../run/record/record';
import { grouped } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { button, el } from './dom';
import { hasVerdict, nameOfKind, variantOf, type Filter, type Verdict } from './filter';

const VERDICTS: Record<Verdict, string> = {
  all: 'All',
  failed: 'Failed',
  flaky: 'Flaky',
  errored: 'Errored',
  passed: 'Passed',
};

export class FilterBar {
  readonly element: HTMLElement;
  readonly search = el('input', {
    type: 'search',
    'aria-label': 'Search',
    placeholder: 'Search names, calls and messages',
    spellcheck: 'false',
    autocomplete: 'off',
  });
  filter: Filter = {};
  private readonly chips: [Verdict, HTMLElement][];
  private readonly menus = new Map<keyof Filter, HTMLSelectElement>();

  constructor(
    { scenarios, causes }: Results,
    private readonly onChange: (filter: Filter) => void,
  ) {
    this.search.addEventListener('input', () => this.change({ q: this.search.value }));
    this.chips = (Object.keys(VERDICTS) as Verdict[]).flatMap((verdict): [Verdict, HTMLElement][] => {
      const amount = scenarios.filter((scenario) => hasVerdict(scenario, verdict)).length;
      const label = [`${VERDICTS[verdict]} `, el('span', 'amount', grouped(amount))];
      const choose = () => this.change({ verdict: verdict === 'all' ? undefined : verdict });
      return amount > 0 ? [[verdict, button({}, choose, label)]] : [];
    });
    const runs = scenarios.flatMap((scenario) => scenario.runs);
    const sorted = (values: string[]) => [...new Set(values)].sort();
    const variants = [...new Set(scenarios.flatMap((scenario) => variantOf(scenario) ?? []))];
    this.element = el(
      'div',
      { class: 'filters', role: 'search' },
      this.search,
      el(
        'div',
        { class: 'switch', role: 'group', 'aria-label': 'Verdict' },
        this.chips.map(([, chip]) => chip),
      ),
      this.menu('outcome', 'Run outcome', sorted(runs.map(({ outcome }) => outcome))),
      this.menu('tool', 'Tool called', sorted(runs.flatMap(({ calls }) => calls.map(({ name }) => name)))),
      this.menu(
        'cause',
        'Cause',
        causes.map(({ text }) => text),
      ),
      this.menu(
        'finding',
        'Finding',
        sorted(runs.flatMap(({ findings }) => findings.map(({ kind }) => kind))),
        nameOfKind,
      ),
      variants.length > 1 && this.menu('variant', 'Variant', variants),
    );
  }

  /** Replaces every filter. */
  set(filter: Filter): void {
    this.filter = filter;
    if (this.search.value !== (filter.q ?? '')) this.search.value = filter.q ?? '';
    for (const [verdict, chip] of this.chips)
      chip.setAttribute('aria-pressed', String(verdict === (filter.verdict ?? 'all')));
    for (const [name, select] of this.menus) {
      const value = filter[name] ?? '';
      // A link from another report may name what this one lacks, and the reader must see why nothing matches.
      if (![...select.options].some((option) => option.value === value)) select.append(el('option', { value }, value));
      select.value = value;
    }
    this.onChange(filter);
  }

  private change(part: Filter): void {
    this.set({ ...this.filter, ...part });
  }

  private menu(
    name: keyof Filter,
    label: string,
    values: readonly string[],
    nameOf: (value: string) => string = String,
  ) {
    const select = el(
      'select',
      { 'aria-label': label },
      el('option', { value: '' }, `Any ${label.toLowerCase()}`),
      values.map((value) => el('option', { value }, oneLine(nameOf(value), 80))),
    );
    select.addEventListener('change', () => this.change({ [name]: select.value }));
    this.menus.set(name, select);
    return values.length > 0 && select;
  }
}
