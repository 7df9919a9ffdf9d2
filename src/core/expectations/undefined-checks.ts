import { warning, type Warning } from '../../util/text/warning';

/** Warnings for checks that are there in name only, as a misspelt field of a table's row leaves them. */
export function undefinedChecks(checks: object = {}, place = 'expect'): Warning[] {
  return Object.entries(checks)
    .filter(([, check]) => check === undefined)
    .map(([name]) =>
      warning(
        'undefined-check',
        `${place}: "${name}" is undefined, and so expects nothing. Give it a value, or leave it out.`,
      ),
    );
}
