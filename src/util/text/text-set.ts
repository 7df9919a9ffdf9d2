/** By this many characters a member is looked up, so none may be shorter. */
const PREFIX = 6;
/** Up to this many prefixes, asking a text for each is quicker than going through it. */
const FEW = 40;

/** A set of texts that can be found within another text, in a time that does not grow with their number. */
export class TextSet {
  private readonly members = new Set<string>();
  /** The lengths of the members that begin so, the longest first, since one may hold another. */
  private readonly lengths = new Map<string, number[]>();

  add(member: string): void {
    const prefix = member.slice(0, PREFIX);
    const lengths = new Set(this.lengths.get(prefix)).add(member.length);
    this.members.add(member);
    this.lengths.set(
      prefix,
      [...lengths].sort((one, other) => other - one),
    );
  }

  /** `false` only if the text holds the start of no member. `spell` gives a start as that text would have it. */
  mayBeIn(text: string, spell = (prefix: string) => prefix): boolean {
    return this.lengths.size > FEW || [...this.lengths.keys()].some((prefix) => text.includes(spell(prefix)));
  }

  /** The longest member that stands at this place. */
  at(text: string, place: number): string | undefined {
    const lengths = this.lengths.get(text.slice(place, place + PREFIX));
    return lengths?.map((length) => text.slice(place, place + length)).find((part) => this.members.has(part));
  }

  /** Whether a longer member begins with this text. */
  hasStart(start: string): boolean {
    return this.lengths.has(start.slice(0, PREFIX)) && [...this.members].some((member) => member.startsWith(start));
  }

  replaceIn(text: string, replace: (member: string, place: number) => string): string {
    if (text.length < PREFIX || !this.mayBeIn(text)) return text;
    let [replaced, done] = ['', 0];
    for (let place = 0; place <= text.length - PREFIX; place = Math.max(place + 1, done)) {
      const member = this.at(text, place);
      if (member === undefined) continue;
      replaced += text.slice(done, place) + replace(member, place);
      done = place + member.length;
    }
    return replaced + text.slice(done);
  }
}
