// Digits with the marks that may stand between them, and a minus that is no hyphen. A5 and B-7 are names.
const NUMERAL = /(?<![\w.]|[a-z]-)([-−]\p{Sc}?)?(\.?\d+(?:[.,\u00a0\u202f]\d+)*)/giu;
const GROUPED = /^\d{1,3}([,\u00a0\u202f]\d{3})+(\.\d+)?$/;

/** The numbers in a text, with a point for decimals and commas for thousands. 12,14,16 is a list, and any other spelling is left out. */
export function numbersIn(text: string): number[] {
  return [...text.matchAll(NUMERAL)].flatMap(([, minus, digits = '']) => {
    if (!GROUPED.test(digits) && /^\d+(,\d+){2,}$/.test(digits)) return digits.split(',').map(Number);
    const value = Number(GROUPED.test(digits) ? digits.replace(/[^\d.]/g, '') : digits);
    return Number.isNaN(value) ? [] : [minus ? -value : value];
  });
}
