export const sample = (passed: number, runs: number) => ({ passed, failed: runs - passed });

/** Every way to choose `size` of the positions 0 to `length` - 1. */
export function subsets(length: number, size: number): number[][] {
  if (size === 0) return [[]];
  return length < size
    ? []
    : [...subsets(length - 1, size), ...subsets(length - 1, size - 1).map((rest) => [...rest, length - 1])];
}

export const shareOf = <Item>(items: Item[], holds: (item: Item) => boolean) =>
  items.filter(holds).length / items.length;
