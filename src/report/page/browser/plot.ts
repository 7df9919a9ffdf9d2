import { passChances } from '../../subjects/suite';
import { results } from './data';
import { drawBlock } from './document';
import { el, svg } from './dom';

const BOX = { width: 400, height: 210, left: 34, right: 384, top: 12, bottom: 174 };
const MAX_DOTS = 20;
const CAPTION = 'k, runs of a scenario. Solid: pass^k. Dashed: pass@k.';

export function drawPlot(): HTMLElement {
  const { passHatK, passAtK } = results.summary;
  const most = Object.keys(passHatK).length;
  if (most === 0) return el('p', 'muted', 'pass^k is unavailable: no run could be judged.');
  const x = (k: number) => BOX.left + 12 + (BOX.right - BOX.left - 24) * (most === 1 ? 0.5 : (k - 1) / (most - 1));
  const y = (chance: number) => BOX.bottom - (BOX.bottom - BOX.top) * chance;
  const ticks = new Set(Array.from({ length: 10 }, (_, step) => Math.round(1 + ((most - 1) * step) / 9)));
  const chart = svg(
    'svg',
    { viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: 'img', 'aria-label': 'pass^k and pass@k by k, as in the table' },
    [0, 0.25, 0.5, 0.75, 1].map((chance) => [
      svg('line', { x1: BOX.left, x2: BOX.right, y1: y(chance), y2: y(chance) }),
      svg('text', { x: BOX.left - 6, y: y(chance) + 4, 'text-anchor': 'end' }, String(chance)),
    ]),
    [...ticks].map((k) => svg('text', { x: x(k), y: BOX.bottom + 16, 'text-anchor': 'middle' }, String(k))),
    svg('text', { x: (BOX.left + BOX.right) / 2, y: BOX.height - 3, 'text-anchor': 'middle' }, CAPTION),
    Object.entries({ any: passAtK, all: passHatK }).map(([style, chances]) => {
      const points = Object.entries(chances).map(([k, chance]) => ({ cx: x(Number(k)), cy: y(chance) }));
      return svg(
        'g',
        { class: style },
        svg('polyline', { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(' ') }),
        most <= MAX_DOTS && points.map((point) => svg('circle', { ...point, r: 3.5 })),
      );
    }),
  );
  return el('div', 'card plot flex', chart, drawBlock(passChances(results)));
}
