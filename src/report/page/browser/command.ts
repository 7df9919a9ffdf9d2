import { button, el, type Child } from './dom';

/** Selected as well as copied, since a browser may refuse a page on disk the clipboard. */
export function drawCommand(command: string): Child {
  const text = el('pre', {}, command);
  const copy = button(
    {},
    () => {
      getSelection()?.selectAllChildren(text);
      if (document.execCommand('copy')) copy.textContent = 'Copied';
    },
    'Copy',
  );
  return el('div', 'card command', text, copy);
}
