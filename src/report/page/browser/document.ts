import { isText, list, printText, type Block, type Document, type Section, type Text } from '../../document/document';
import { linkTo } from './address';
import { beside } from './beside';
import { drawLines } from './call';
import { button, el, section, type Child } from './dom';
import { clipped, disclosure, paged } from './lazy';
import { badge, runCells } from './marks';

// The page's printer for documents. It leaves nothing out: long lists and texts are drawn in parts.

export function drawDocument(title: string, { verdict, figures, blocks }: Document): Child {
  const opening = el('div', 'card', el('h4', {}, drawText(verdict)), el('div', 'muted', drawBlock(list(figures))));
  return section(title, opening, drawBlocks(...blocks));
}

export const drawBlocks = (...blocks: Block[]): Child => blocks.map((block) => drawBlock(block, true));

export function drawText(text: Text): Child {
  if (!text || typeof text === 'string') return text;
  if (!('style' in text)) return text.map(drawText);
  switch (text.style) {
    case 'quote':
      return clipped(text.text, 700);
    case 'strong':
      return badge(text.outcome, text.text);
    case 'scenario':
      return el('a', { href: linkTo(text.scenario) }, text.text);
    case 'runs':
      return runCells(text.scenario);
  }
}

/** With `isTop`, the block is in no card, so each section in it gets its own. */
export function drawBlock(block: Block, isTop = false): Child {
  if (isText(block)) return block && el('p', 'prose', drawText(block));
  switch (block.kind) {
    case 'section':
      return drawSection(block, isTop);
    case 'list': {
      const into = el('ul', isTop || block.items.every(isText) ? {} : 'list');
      return paged(into, block.items, 20, (item) => el('li', {}, drawBlock(item, isTop)));
    }
    case 'table': {
      const names = block.header.map((name) => (name ? el('th', { scope: 'col' }, drawText(name)) : el('td')));
      const drawCell = (cell: Text, at: number) =>
        el(at === 0 ? 'th' : 'td', { scope: at === 0 && 'row' }, drawText(cell));
      const drawRow = (cells: readonly Text[]) => el('tr', {}, cells.map(drawCell));
      const table = paged(el('table', {}, el('tr', {}, names)), block.rows, 50, drawRow);
      return el('div', { class: 'scrolls', tabindex: 0, role: 'group', 'aria-label': block.label }, table);
    }
    case 'code':
      if (block.language === 'js') return drawToCopy(block.lines.join('\n'));
      return el('pre', {}, block.language === 'diff' ? drawLines(block.lines) : clipped(block.lines.join('\n'), 2000));
    case 'beside':
      return beside(block.before, block.after);
  }
}

function drawSection({ heading, blocks, outcome, isFolded }: Section, isTop: boolean): Child {
  const [title, body] = [drawText(heading), () => blocks.map((block) => drawBlock(block))];
  if (isFolded) return disclosure(title, body);
  if (outcome) return el('div', `card finding ${outcome}`, el('h4', {}, title), body());
  if (!isTop) return [el('p', {}, title), body()];
  const label = printText(heading, (part) => (typeof part === 'string' ? part : part.text));
  return el('section', { 'aria-label': label }, el('h3', {}, title), el('div', 'card', body()));
}

/** The text is selected as well as copied, since a browser may refuse the clipboard to a page on disk. */
function drawToCopy(command: string): Child {
  const text = el('pre', {}, command);
  const copy = () => {
    getSelection()?.selectAllChildren(text);
    if (document.execCommand('copy')) copier.textContent = 'Copied';
  };
  const copier = button({}, copy, 'Copy');
  return el('div', 'command', text, copier);
}
