import { grouped } from '../../../util/text/count';
import { append, button, el, fill, type Child } from './dom';

export interface Paged extends HTMLElement {
  /** Draws the item at this index, if it is not drawn yet. */
  reach(index: number): void;
}

/** A list that is drawn a page at a time, so that its length does not slow the page. */
export function paged<Item>(into: Element, items: readonly Item[], size: number, draw: (item: Item) => Child): Paged {
  let drawn = 0;
  const more = button('more', () => {
    const last = into.lastElementChild;
    reach(drawn);
    // The button may be gone, and the reader goes on from the first new item in any case.
    const next = last?.nextElementSibling;
    if (!(next instanceof HTMLElement)) return;
    const link = next.matches('a') ? next : next.querySelector<HTMLElement>('a, summary');
    if (!link) next.tabIndex = -1;
    (link ?? next).focus();
  });
  function reach(index: number): void {
    const end = Math.min(items.length, (Math.floor(index / size) + 1) * size);
    if (end > drawn) append(into, items.slice(drawn, end).map(draw));
    drawn = Math.max(drawn, end);
    fill(more, `Show more (${grouped(items.length - drawn)} left)`);
    if (drawn === items.length) more.remove();
  }
  const element = el('div', {}, into, more);
  reach(0);
  return Object.assign(element, { reach });
}

/** The content is drawn when the reader first opens it. */
export function disclosure(summary: Child, content: () => Child): HTMLDetailsElement {
  const details = el('details', {}, el('summary', {}, summary));
  let isDrawn = false;
  const draw = () => {
    if (!isDrawn) append(details, content());
    isDrawn = true;
  };
  // A click draws at once, which restoring the reader's place needs. The browser's own search sends only a toggle.
  for (const event of ['click', 'toggle']) details.addEventListener(event, draw);
  return details;
}

/** A button that gives way to the text that it stands for. */
export function folded(attributes: Record<string, string>, label: string, text: string): HTMLElement {
  const holder = el('span', { tabindex: -1 });
  const unfold = () => {
    fill(holder, text);
    holder.focus({ preventScroll: true });
  };
  return append(holder, button(attributes, unfold, label));
}

/** A long text shows its start, and the rest on request. */
export function clipped(text: string, length: number): Child {
  if (text.length <= length * 1.25) return text;
  const start = text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
  return [start, folded({ class: 'link' }, `… Show all ${grouped(text.length)} characters`, text.slice(start.length))];
}
