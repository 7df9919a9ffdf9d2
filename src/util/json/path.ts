import { oneLine } from '../text/one-line';

/** Object keys and record ids are strings. Positions in arrays without ids are numbers. */
export type Path = readonly (string | number)[];

/** `orders/B-7/items/0`, with quotes around a key that would be misread. */
export function formatPath(path: Path): string {
  if (path.length === 0) return 'the state';
  const steps = path.map((step) => oneLine(/^$|[/\s"]/.test(String(step)) ? JSON.stringify(step) : String(step), 60));
  return (steps.length > 9 ? [...steps.slice(0, 5), '…', ...steps.slice(-3)] : steps).join('/');
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => step === path[index]);
}

/** Whether the two paths are equal, or either lies inside the other. */
export function overlaps(one: Path, other: Path): boolean {
  return startsWith(one, other) || startsWith(other, one);
}
