import { doubt, type Doubt } from '../../util/text/doubt';

/** Doubts about checks that are there in name only, as a misspelt field of a table's row leaves them. */
export function undefinedChecks(checks: object = {}, place = 'expect'): Doubt[] {
  return Object.entries(checks)
    .filter(([, check]) => check === undefined)
    .map(([name]) =>
      doubt(
        'empty-check',
        `${place}: "${name}" is undefined, and so expects nothing. Give it a value, or leave it out.`,
      ),
    );
}
