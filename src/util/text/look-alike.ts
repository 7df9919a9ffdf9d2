const INVISIBLE = /[\u00ad\u200b\u200e\u200f\u2060\ufeff]/g;

/** Without the differences that nobody can see: kinds of space, invisible marks, and how accents are encoded. */
export function asSeen(text: string): string {
  return text
    .normalize('NFC')
    .replace(INVISIBLE, '')
    .replace(/\p{Zs}/gu, ' ');
}

/** Also without those that are easy to miss: kinds of quote and dash, and compatibility forms. */
export function asSkimmed(text: string): string {
  return asSeen(text.normalize('NFKC'))
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\p{Pd}−]/gu, '-');
}

/** With each character that is not ASCII as its escape, such as \u00a0. */
export function spelledOut(text: string): string {
  return text.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
