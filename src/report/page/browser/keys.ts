const isPlain = (event: KeyboardEvent) => !event.ctrlKey && !event.metaKey && !event.altKey;

/** Keys that work anywhere but in a field. */
export function onKeys(actions: Record<string, () => void>): void {
  document.addEventListener('keydown', (event) => {
    const { target } = event;
    // Escape first empties the search.
    const leaves = event.key === 'Escape' && !(target instanceof HTMLInputElement && target.value !== '');
    const typing = (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) && !leaves;
    if (typing || !isPlain(event) || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]?.();
  });
}

/**
 * Makes the links in `area` one stop for Tab, with arrows to move among them, since there may be thousands.
 * Returns the function that says which link is the stop. By default that is the first.
 */
export function roveWithArrows(area: HTMLElement, rowSelector: string) {
  const setTabStop = (link: Element | null) => {
    area.querySelector('a[tabindex="0"]')?.setAttribute('tabindex', '-1');
    (link ?? area.querySelector('a'))?.setAttribute('tabindex', '0');
  };
  area.addEventListener('focusin', ({ target }) => target instanceof HTMLAnchorElement && setTabStop(target));
  area.addEventListener('keydown', (event) => {
    const { target } = event;
    if (!(target instanceof HTMLAnchorElement) || !isPlain(event)) return;
    const rows = [...area.querySelectorAll(rowSelector)];
    const row = rows.findIndex((each) => each.contains(target));
    const linksIn = (index: number) => [...(rows[index]?.querySelectorAll('a') ?? [])];
    const column = linksIn(row).indexOf(target);
    const moves: Record<string, [row: number, column: number]> = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      Home: [0, 0],
      End: [rows.length - 1, Infinity],
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    const links = linksIn(move[0]);
    links[Math.min(move[1], links.length - 1)]?.focus();
  });
  return setTabStop;
}
