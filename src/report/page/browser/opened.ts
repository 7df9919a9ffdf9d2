/** The way from an area down to one of its elements, by positions among children. */
export type Way = number[];

/** The controls that unfold a part of the page. The buttons left out set a filter, copy a command or go to another run. */
const OPENERS = 'summary, button:not(.causes > li > *, .command *, .steps *)';

/** What a reader has opened in an area. A view is always drawn alike, so the same clicks open the same parts again. */
export class Opened {
  ways: Way[] = [];

  constructor(private readonly area: HTMLElement) {
    const note = ({ target, isTrusted }: Event) => {
      const opener = isTrusted && target instanceof Element && target.closest(OPENERS);
      if (opener && area.contains(opener)) this.ways.push(this.wayTo(opener));
    };
    addEventListener('click', note, true);
  }

  restore(ways: readonly Way[] = []): void {
    this.ways = [...ways];
    for (const way of ways) {
      const found = way.reduce<Element | undefined>((parent, at) => parent?.children[at], this.area);
      if (found instanceof HTMLElement && found.matches(OPENERS)) found.click();
    }
  }

  private wayTo(element: Element): Way {
    const { parentElement: parent } = element;
    return element === this.area || !parent ? [] : [...this.wayTo(parent), [...parent.children].indexOf(element)];
  }
}
