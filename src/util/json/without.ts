/** The items that have no equal among the others. One for one, so that of two equal items one may be left. */
export function without<Item>(
  items: readonly Item[],
  others: readonly Item[],
  isEqual: (item: Item, other: Item) => boolean = Object.is,
): Item[] {
  const spare = [...others];
  return items.filter((item) => {
    const at = spare.findIndex((other) => isEqual(item, other));
    if (at !== -1) spare.splice(at, 1);
    return at === -1;
  });
}
