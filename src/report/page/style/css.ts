/** A tag by which editors and Prettier know a style sheet. */
export const css = String.raw;
