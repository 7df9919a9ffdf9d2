// Text that was cut before it was known to hold a credential, as when a rule prints a token that only an earlier result names.

/** A shorter match is likely to be chance, unless it stands apart from the word beside it. */
const SURE_LENGTH = 4;

const reversed = (text: string) => text.split('').reverse().join('');

/** Gives a function that moves each cut, marked by "…", back to where no part of these credentials is left beside it. */
export function widenCuts(credentials: readonly string[]): (text: string) => string {
  const [withoutStart, withoutReversedEnd] = [trimmer(credentials), trimmer(credentials.map(reversed))];
  const all = credentials.join('\0');
  return (text) =>
    text
      .split('…')
      .map((part, at, { length }) => {
        const [isCutBefore, isCutAfter] = [at > 0, at < length - 1];
        if (isCutBefore && isCutAfter && part.length >= SURE_LENGTH && all.includes(part)) return '';
        const rest = isCutAfter ? withoutStart(part) : part;
        return isCutBefore ? reversed(withoutReversedEnd(reversed(rest))) : rest;
      })
      .join('…');
}

/** Gives a function that takes the start of any of these words off the end of a text. */
function trimmer(words: readonly string[]): (text: string) => string {
  const sorted = words.toSorted();
  const longest = words.reduce((most, { length }) => Math.max(most, length), 0);
  function isStart(start: string): boolean {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sorted[middle] as string) < start) low = middle + 1;
      else high = middle;
    }
    return sorted[low]?.startsWith(start) === true;
  }
  return (text) => {
    for (let at = Math.max(0, text.length - longest); at < text.length; at++) {
      const mayBeStart = text.length - at >= SURE_LENGTH || !/[a-z]/i.test(text.charAt(at - 1));
      if (mayBeStart && isStart(text.slice(at))) return text.slice(0, at);
    }
    return text;
  };
}
