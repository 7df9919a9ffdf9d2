/** A piece of a compiler's own helper code, and what is to stand in its place. */
export type HelperEdit = readonly [from: string, to: string];

const checked = new Set<string>();

/**
 * No compiler promises the text of its helpers, and an edit that missed would change an import in silence. So the text is
 * looked for once in a sample that needs every helper, since the user's file may need none.
 */
export function checkHelpers(
  compiler: string,
  edits: readonly HelperEdit[],
  compile: (source: string) => string,
): void {
  if (checked.has(compiler)) return;
  const sample = compile('import a from "a"; import * as b from "b"; export const c = [a, b];');
  if (edits.some(([from]) => !sample.includes(from))) {
    throw new Error(
      `agent-scenarios cannot load ES modules with the installed version of ${compiler}, whose helpers have changed. ` +
        `Pin the lowest version that agent-scenarios allows, with "overrides" in package.json.`,
    );
  }
  checked.add(compiler);
}

export const editHelpers = (code: string, edits: readonly HelperEdit[]) =>
  edits.reduce((edited, [from, to]) => edited.replace(from, to), code);
