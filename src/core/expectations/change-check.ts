import { callsOf, type Difference } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import type { Entry } from '../diff/entry';
import type { Shape } from '../diff/shape';
import { formatPath, overlaps, type Path } from '../../util/json/path';
import { UsageError } from '../../util/text/usage-error';
import { doubt, type RaiseDoubt } from '../../util/text/doubt';
import { blame, type Evidence } from '../world/evidence';
import { missingChange, unexpectedAmong, wrongValue, type Finding } from './finding';

export interface ChangeCheckOptions {
  /** What to call the expectation in an error. */
  place: string;
  /** Changes that are not named are findings too. */
  only: boolean;
  /** Under `.not`, a misspelt path would make the test pass, so a path that never existed is refused. */
  negated?: boolean;
  /** An ignored place is not checked, even where it is named. */
  skipsIgnored?: boolean;
  onWarning?: RaiseDoubt;
}

/** What one comparison of expected and real changes has found so far. */
export class ChangeCheck {
  readonly shape: Shape;
  private readonly found: Finding[] = [];
  private readonly unnamed: Difference[] = [];

  constructor(
    private readonly evidence: Evidence,
    readonly options: ChangeCheckOptions,
  ) {
    this.shape = evidence.shape;
  }

  get findings(): Finding[] {
    const { changes, writes } = this.evidence;
    const made = this.unnamed.length > 0 ? changes.filter((change) => !this.shape.ignoresChange(change)) : [];
    return [...this.found, ...unexpectedAmong(blame(this.unnamed, writes), made)];
  }

  get size(): number {
    return this.found.length + this.unnamed.length;
  }

  /** How much `work` finds wrong. Nothing of it is reported. */
  trial(work: (check: ChangeCheck) => void): number {
    const check = new ChangeCheck(this.evidence, this.options);
    work(check);
    return check.size;
  }

  missing(text: string, expected: unknown, actual: unknown, detail?: string): void {
    const details = detail === undefined ? {} : { details: [detail] };
    this.found.push({ ...missingChange(text, expected, actual), ...details });
  }

  wrong(path: Path, text: string, expected: unknown, actual: unknown, details: string[] = []): void {
    this.found.push(wrongValue(text, expected, actual, details, callsBehind(this.evidence, path)));
  }

  /** Entries of the collection at `path` that the expectation does not name. `named` is the place that it does. */
  leftOver(entries: readonly Entry[], path: Path, named = path): void {
    if (this.options.only) this.count(entries, path, named);
  }

  /** Entries beyond those that a verb lists. A list speaks of every entry, and an empty one rules them all out. */
  unlisted(entries: readonly Entry[], path: Path, listed: number): void {
    if (this.options.only || listed === 0) this.count(entries, path, [...path, '*']);
  }

  unexpected(difference: Difference): void {
    if (this.options.only && this.shape.countsAt(difference.path, difference)) this.unnamed.push(difference);
  }

  private count(entries: readonly Entry[], path: Path, named: Path): void {
    for (const { key, before, after } of entries) {
      for (const difference of diffValues(before, after, [...path, key], this.shape)) {
        if (this.shape.countsAt(named, difference)) this.unnamed.push(difference);
      }
    }
  }

  misuse(path: Path, problem: string): UsageError {
    return new UsageError(this.at(path, problem));
  }

  warnOfUndefined(path: Path, problem: string): void {
    this.options.onWarning?.(doubt('empty-check', this.at(path, problem)));
  }

  at(path: Path, problem: string): string {
    return `${this.options.place}${path.length > 0 ? `, at ${formatPath(path)}` : ''}: ${problem}`;
  }
}

/** The calls behind the net changes at, above or below a path. */
export function callsBehind(evidence: Evidence, path: Path): number[] {
  return callsOf(evidence.changes.filter((change) => overlaps(change.path, path)));
}
