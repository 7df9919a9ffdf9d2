import { count, grouped } from '../../../util/text/count';
import { oneLine } from '../../../util/text/one-line';
import { readFilter, withFilter, type Filter } from './address';
import { results, scenarios } from './data';
import { button, choice, el, fill, type Child } from './dom';
import { applyFilter, hasVerdict, nameOfKind, variantOf } from './filter';
import { focusGrid, matches, showMatches } from './grid';

export const search = el('input', {
  type: 'search',
  'aria-label': 'Search',
  placeholder: 'Search names, calls and messages',
  spellcheck: 'false',
  autocomplete: 'off',
});
search.addEventListener('input', () => change({ q: search.value }));
search.addEventListener('keydown', (event) => {
  if (event.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
  event.preventDefault();
  focusGrid();
});

/** A chip for each verdict that some scenario has. */
const verdicts = ['All', 'Failed', 'Flaky', 'Errored', 'Passed'].flatMap((name): [string, Child][] => {
  const amount = scenarios.filter((scenario) => hasVerdict(scenario, name.toLowerCase())).length;
  return amount > 0 ? [[name.toLowerCase(), [`${name} `, el('span', 'muted', grouped(amount))]]] : [];
});
const chips = choice('Verdict', verdicts, (verdict) => change({ verdict: verdict === 'all' ? undefined : verdict }));

const runs = scenarios.flatMap((scenario) => scenario.runs);
const causes = results.causes.map(({ text }) => text);
const variants = new Set(scenarios.flatMap((scenario) => variantOf(scenario) ?? []));
const menus = el(
  'div',
  'flex',
  menu('outcome', 'Run outcome', runs.map(({ outcome }) => outcome).sort()),
  menu('tool', 'Tool called', runs.flatMap(({ calls }) => calls.map(({ name }) => name)).sort()),
  menu('cause', 'Cause', causes),
  menu('finding', 'Finding', runs.flatMap(({ findings }) => findings.map(({ kind }) => kind)).sort(), nameOfKind),
  variants.size > 1 && menu('variant', 'Variant', [...variants]),
);
const tally = el('p', { class: 'tally muted', role: 'status' });

export const filterBar = el('div', { class: 'filters', role: 'search' }, search, chips.element, menus, tally);

function menu(name: keyof Filter, label: string, values: readonly string[], nameOf = (value: string) => value): Child {
  const options = [...new Set(values)].map((value) => el('option', { value }, oneLine(nameOf(value), 80)));
  const any = el('option', { value: '' }, `Any ${label.toLowerCase()}`);
  const select = el('select', { name, 'aria-label': label }, any, options);
  select.addEventListener('change', () => change({ [name]: select.value }));
  return options.length > 0 && select;
}

const change = (part: Filter) => setFilter({ ...readFilter(), ...part });

/** Replaces every filter. */
export function setFilter(filter: Filter): void {
  history.replaceState(history.state, '', withFilter(location.hash, filter));
  showFilter();
}

function clear(): void {
  setFilter({});
  search.focus();
}

let shown: string | undefined;

/** Brings the controls and the grid in line with the address. If its filters are as before, the grid keeps its place. */
export function showFilter(): void {
  if (shown === withFilter('#')) return;
  shown = withFilter('#');
  const filter = readFilter();
  if (search.value !== (filter.q ?? '')) search.value = filter.q ?? '';
  chips.press(filter.verdict || 'all');
  for (const select of menus.querySelectorAll('select')) {
    const value = filter[select.name as keyof Filter] ?? '';
    // A link from another report may name what this one lacks, and the reader must see why nothing matches.
    if (![...select.options].some((option) => option.value === value)) select.append(el('option', { value }, value));
    select.value = value;
  }
  showMatches(applyFilter(filter));
  const part = matches.length < scenarios.length ? `${grouped(matches.length)} of ` : '';
  const amounts = `${count(scenarios.length, 'scenario')}, ${count(matches.flatMap(({ runs }) => runs).length, 'run')}`;
  fill(tally, part, amounts, part && matches.length === 0 && ['. ', button('link', clear, 'Clear the filters')]);
}
