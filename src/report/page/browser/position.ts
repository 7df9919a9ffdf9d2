import { el } from './dom';
import { grid, reachRow } from './grid';
import { chosen, type View } from './timeline';

/** Where the reader had got to. The browser keeps it with each entry of its history, through a reload too. */
interface Position {
  scrolled: { page: number; main: number; grid: number };
  /** How many of the grid's rows were drawn. */
  rows: number;
  /** The view of runs that was chosen when `main` was drawn. */
  view?: View;
  /** The openers that were clicked since, each as its index among those that `main` then had. */
  opened: number[];
}

/** The controls that unfold a part of the page. The buttons left out set a filter, copy a command or go to another run. */
const OPENERS = 'summary, button:not(.causes > li > *, .command *, .steps *)';
const SAVE_AFTER_MS = 100;

export const main = el('main', { tabindex: 0 });
const openers = () => [...main.querySelectorAll<HTMLElement>(OPENERS)];
let unfolded: Pick<Position, 'view' | 'opened'>;
let timer: number | undefined;

export function savePosition(): void {
  clearTimeout(timer);
  const scrolled = { page: scrollY, main: main.scrollTop, grid: grid.scrollTop };
  history.replaceState({ ...unfolded, scrolled, rows: grid.querySelectorAll('.row').length } satisfies Position, '');
}

/** Calls `draw`, and puts the reader back where they were in this entry of the history, unless it is new. */
export function restorePosition(draw: () => void): void {
  const saved = history.state as Position | null;
  if (saved) chosen.view = saved.view;
  unfolded = { view: chosen.view, opened: saved?.opened ?? [] };
  draw();
  // A view is always drawn alike, so the same clicks open the same parts again.
  for (const index of unfolded.opened) openers()[index]?.click();
  if (saved) reachRow(saved.rows - 1);
  grid.scrollTop = saved?.scrolled.grid ?? grid.scrollTop;
  main.scrollTop = saved?.scrolled.main ?? 0;
  scrollTo(0, saved?.scrolled.page ?? 0);
  savePosition();
}

function saveWithClick({ target, isTrusted }: Event): void {
  if (!isTrusted) return;
  const opener = target instanceof Element && target.closest<HTMLElement>(OPENERS);
  if (opener && main.contains(opener)) unfolded.opened.push(openers().indexOf(opener));
  savePosition();
}

/** Browsers limit how often the history may be written, so scrolling saves only after a pause. */
function saveSoon(): void {
  clearTimeout(timer);
  timer = window.setTimeout(savePosition, SAVE_AFTER_MS);
}

history.scrollRestoration = 'manual';
addEventListener('scroll', saveSoon, true);
addEventListener('click', saveWithClick, true);
addEventListener('beforeunload', savePosition);
addEventListener('popstate', () => clearTimeout(timer));
