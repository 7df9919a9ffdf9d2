/**
 * Gives as many wanted items as possible a found item of their own, and returns the items of both sides that are left.
 * Taking the first fit is not enough: a loose pattern could use up the only record that a strict one fits.
 */
export function matchOneToOne<Wanted, Found>(
  wanted: readonly Wanted[],
  found: readonly Found[],
  fits: (wanted: Wanted, found: Found) => boolean,
): { unmet: Wanted[]; spare: Found[] } {
  const owners = new Map<number, number>();

  function place(seeker: number, tried: Set<number>): boolean {
    const suits = (item: Found) => fits(wanted[seeker] as Wanted, item);
    let spot = found.findIndex((item, at) => !owners.has(at) && suits(item));
    if (spot === -1) {
      spot = found.findIndex((item, at) => {
        const owner = owners.get(at);
        return owner !== undefined && !tried.has(at) && suits(item) && place(owner, tried.add(at));
      });
    }
    if (spot === -1) return false;
    owners.set(spot, seeker);
    return true;
  }

  const unmet = wanted.filter((_, seeker) => !place(seeker, new Set()));
  return { unmet, spare: found.filter((_, at) => !owners.has(at)) };
}
