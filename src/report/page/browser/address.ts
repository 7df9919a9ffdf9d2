import { FILTERS, type Filter } from './filter';

/** Where the reader had got to. The browser keeps it with each entry of its history, through a reload too. */
export interface Position {
  page: number;
  main: number;
  grid: number;
  /** How many of the grid's rows were drawn. */
  rows: number;
}

const SAVE_AFTER_MS = 100;

const parameters = () => new URLSearchParams(location.hash.slice(1));

export function filterInAddress(): Filter {
  const given = parameters();
  return Object.fromEntries(FILTERS.flatMap((name) => (given.get(name) ? [[name, given.get(name) ?? '']] : [])));
}

export function putInAddress(filter: Filter): void {
  const wanted = parameters();
  for (const name of FILTERS) {
    if (filter[name]) wanted.set(name, filter[name]);
    else wanted.delete(name);
  }
  if (`${wanted}` !== `${parameters()}`) history.replaceState(history.state, '', `#${wanted}`);
}

/** `undefined` for an entry that is new. */
export const savedPosition = () => (history.state as Position | null) ?? undefined;

/** Returns the function that saves it now. Browsers limit how often that may be done. */
export function keepPosition(current: () => Position): () => void {
  let timer: number | undefined;
  const save = () => (clearTimeout(timer), history.replaceState(current(), ''));
  history.scrollRestoration = 'manual';
  addEventListener('scroll', () => (clearTimeout(timer), (timer = window.setTimeout(save, SAVE_AFTER_MS))), true);
  for (const leaving of ['click', 'beforeunload']) addEventListener(leaving, save, true);
  addEventListener('popstate', () => clearTimeout(timer));
  return save;
}
