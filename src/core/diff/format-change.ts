import { formatPath } from '../../util/json/path';
import { print, printBoth } from '../../util/json/print';
import type { Difference } from './change';

const SIGNS = { created: '+', updated: '~', deleted: '-', reordered: '↕' };

/** `+ returns/R-2` */
export function changeLabel({ kind, path }: Pick<Difference, 'kind' | 'path'>): string {
  return `${SIGNS[kind]} ${formatPath(path)}`;
}

/** `~ orders/B-7/status  "delivered" → "returning"` */
export function formatChange(change: Difference): string {
  const { kind, before, after } = change;
  const values =
    kind === 'created' ? print(after) : kind === 'deleted' ? print(before) : printBoth(before, after).join(' → ');
  return `${changeLabel(change)}  ${values}`;
}
