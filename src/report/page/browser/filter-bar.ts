import { grouped } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { results, scenarios } from './data';
import { choice, el, type Child } from './dom';
import { hasVerdict, nameOfKind, variantOf, type Filter } from './filter';

const VERDICTS = ['All', 'Failed', 'Flaky', 'Errored', 'Passed'];

/** A chip for each verdict that some scenario has. */
function verdictChips(): [verdict: string, label: Child][] {
  return VERDICTS.flatMap((name) => {
    const amount = scenarios.filter((scenario) => hasVerdict(scenario, name.toLowerCase())).length;
    return amount > 0 ? [[name.toLowerCase(), [`${name} `, el('span', 'muted', grouped(amount))]]] : [];
  });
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
  filter: Filter = {};
  private readonly chips = choice('Verdict', verdictChips(), (verdict) =>
    this.change({ verdict: verdict === 'all' ? undefined : verdict }),
  );
  private readonly menus = new Map<keyof Filter, HTMLSelectElement>();

  constructor(private readonly onChange: (filter: Filter) => void) {
    this.search.addEventListener('input', () => this.change({ q: this.search.value }));
    const runs = scenarios.flatMap((scenario) => scenario.runs);
    const sorted = (values: string[]) => [...new Set(values)].sort();
    const causes = results.causes.map(({ text }) => text);
    const kinds = sorted(runs.flatMap(({ findings }) => findings.map(({ kind }) => kind)));
    const variants = [...new Set(scenarios.flatMap((scenario) => variantOf(scenario) ?? []))];
    this.element = el(
      'div',
      { class: 'filters flex', role: 'search' },
      this.search,
      this.chips.element,
      this.menu('outcome', 'Run outcome', sorted(runs.map(({ outcome }) => outcome))),
      this.menu('tool', 'Tool called', sorted(runs.flatMap(({ calls }) => calls.map(({ name }) => name)))),
      this.menu('cause', 'Cause', causes),
      this.menu('finding', 'Finding', kinds, nameOfKind),
      variants.length > 1 && this.menu('variant', 'Variant', variants),
    );
  }

  /** Replaces every filter. */
  set(filter: Filter): void {
    this.filter = filter;
    if (this.search.value !== (filter.q ?? '')) this.search.value = filter.q ?? '';
    this.chips.press(filter.verdict ?? 'all');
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

  private menu(name: keyof Filter, label: string, values: readonly string[], nameOf = (value: string) => value) {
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
