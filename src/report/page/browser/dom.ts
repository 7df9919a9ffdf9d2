export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

// Characters that would reorder the text around them, or hide in it.
const INVISIBLE = /[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

export function visible(text: string): string {
  return text.replace(INVISIBLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The one way by which anything gets into the page. A string always becomes a text node. */
export function append<Parent extends Element>(parent: Parent, child: Child): Parent {
  if (typeof child === 'string') parent.append(visible(child));
  else if (child instanceof Node) parent.append(child);
  else if (child) for (const each of child) append(parent, each);
  return parent;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren();
  append(parent, children);
}

function withAttributes<Made extends Element>(element: Made, attributes: Attributes | string): Made {
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  return element;
}

/** A string in place of the attributes is the class. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return append(withAttributes(document.createElement(tag), attributes), children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]): SVGElement {
  return append(withAttributes(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), children);
}

export function button(attributes: Attributes | string, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const made = el('button', attributes, children);
  made.addEventListener('click', onClick);
  return made;
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return el('section', { 'aria-label': title }, el('h3', {}, title), children);
}

/** A row of buttons, of which one is pressed. `press` shows which. */
export function choice<Value>(
  label: string,
  options: readonly (readonly [Value, Child])[],
  choose: (value: Value) => void,
) {
  const buttons = options.map(([value, text]) => button({}, () => choose(value), text));
  const press = (value: Value) =>
    buttons.forEach((each, at) => (each.ariaPressed = String(options[at]?.[0] === value)));
  return { element: el('div', { class: 'switch flex', role: 'group', 'aria-label': label }, buttons), press };
}

/** "a · b · c", of those that there are. */
export function facts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
