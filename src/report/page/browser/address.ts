import { FILTERS, type Filter } from './filter';
import type { Way } from './opened';

/** What a run's timeline shows between the calls. */
export type View = 'conversation' | 'traffic' | 'calls';

/** Where the reader had got to. The browser keeps it with each entry of its history, through a reload too. */
export interface Position {
  page: number;
  main: number;
  grid: number;
  /** How many of the grid's rows were drawn. */
  rows: number;
  /** The view of runs that was chosen as it was drawn, and what has been opened since. */
  view?: View;
  opened?: Way[];
}

const SAVE_AFTER_MS = 100;

const parameters = () => new URLSearchParams(location.hash.slice(1));

export function filterInAddress(): Filter {
  const given = parameters();
  return Object.fromEntries(FILTERS.flatMap((name) => (given.get(name) ? [[name, given.get(name) ?? '']] : [])));
}

export function withFilter(hash: string, filter: Filter): string {
  const wanted = new URLSearchParams(hash.slice(1));
  for (const name of FILTERS) {
    if (filter[name]) wanted.set(name, filter[name]);
    else wanted.delete(name);
  }
  return `#${wanted}`;
}

export function putInAddress(filter: Filter): void {
  const wanted = withFilter(location.hash, filter);
  if (wanted !== `#${parameters()}`) history.replaceState(history.state, '', wanted);
}

/** A link that is copied, or opened in another tab, must have the filters in itself. */
export function carryInLinks(current: () => Filter): void {
  const carry = ({ target }: Event) => {
    const link = target instanceof Element && target.closest('a[href^="#scenario="]:not(.filtered)');
    if (link) link.setAttribute('href', withFilter(link.getAttribute('href') ?? '', current()));
  };
  for (const event of ['pointerdown', 'click']) addEventListener(event, carry, true);
}

/** `undefined` for an entry that is new. */
export const savedPosition = () => (history.state as Position | null) ?? undefined;

/** Returns a function that saves the position now. Scrolling saves it after a pause, since browsers limit the rate. */
export function keepPosition(current: () => Position): () => void {
  let timer: number | undefined;
  const save = () => {
    clearTimeout(timer);
    history.replaceState(current(), '');
  };
  const saveSoon = () => {
    clearTimeout(timer);
    timer = window.setTimeout(save, SAVE_AFTER_MS);
  };
  history.scrollRestoration = 'manual';
  addEventListener('scroll', saveSoon, true);
  for (const leaving of ['click', 'beforeunload'])
    addEventListener(leaving, ({ isTrusted }) => isTrusted && save(), true);
  addEventListener('popstate', () => clearTimeout(timer));
  return save;
}
