import type { Change } from '../diff/change';
import { formatChange } from '../diff/format-change';
import { lineDiff } from '../diff/line-diff';
import { print } from '../../util/json/print';
import { oneLine } from '../../util/text/one-line';
import type { WorldFailure } from '../world/events';
import type { Evidence } from '../world/evidence';

export type FindingKind =
  | 'violation'
  | 'refused'
  | 'unexpected-change'
  | 'missing-change'
  | 'wrong-value'
  | 'missing-call'
  | 'unexpected-call'
  | 'reply'
  | 'assertion'
  | 'crash'
  | 'timeout'
  | 'call-limit'
  | 'turn-limit'
  | 'budget'
  | 'unfired-fault'
  | 'judge'
  | 'late-call'
  | 'author'
  | 'draft'
  | 'provider';

/** Something that is wrong with a run. Its texts are single lines that are safe to print. */
export interface Finding {
  kind: FindingKind;
  text: string;
  details?: string[];
  /** The numbers of the calls to blame. */
  calls: number[];
  /** For an unexpected change: those of its calls that also made one that was wanted. */
  neededCalls?: number[];
  /** Printed at more length than `text` has room for. */
  expected?: string;
  actual?: string;
}

export function sideBySide(expected: unknown, actual: unknown): Pick<Finding, 'expected' | 'actual'> {
  const shown = (value: unknown) => (value === undefined ? 'nothing' : print(value, 1000));
  return { expected: shown(expected), actual: shown(actual) };
}

export function missingChange(text: string, expected: unknown, actual: unknown): Finding {
  return { kind: 'missing-change', text, calls: [], ...sideBySide(expected, actual) };
}

/** For two texts of several lines, the lines that differ take the place of `fields`. */
export function wrongValue(
  text: string,
  expected: unknown,
  actual: unknown,
  fields: string[],
  calls: number[],
): Finding {
  const lines = lineDiff(expected, actual);
  const details = lines.length > 0 ? ['- expected, + found', ...lines] : fields;
  return { kind: 'wrong-value', text, details, calls, ...sideBySide(expected, actual) };
}

export function unexpectedChange(change: Change): Finding {
  const { before, after, calls } = change;
  const details = lineDiff(before, after);
  const text = formatChange(change);
  return {
    kind: 'unexpected-change',
    text,
    ...(details.length > 0 && { details }),
    calls,
    ...sideBySide(before, after),
  };
}

/** What a scenario with `expect: 'draft'` fails with. */
export function draftFinding({ changes, shape }: Pick<Evidence, 'changes' | 'shape'>): Finding {
  const made = changes.filter((change) => !shape.ignoresChange(change));
  const what = made.length > 0 ? 'made these changes' : 'changed nothing';
  const text = `the run ${what}. If that is right, write it as checks with: npx agent-scenarios draft --write`;
  return { kind: 'draft', text, details: made.slice(0, 200).map(formatChange), calls: [] };
}

/** `made` are all the net changes that count, the wanted ones too. */
export function unexpectedAmong(unexpected: readonly Change[], made: readonly Change[]): Finding[] {
  const paths = new Set(unexpected.map(({ path }) => JSON.stringify(path)));
  const isWanted = ({ path }: Change) => path.every((_, at) => !paths.has(JSON.stringify(path.slice(0, at + 1))));
  const needed = new Set(unexpected.length > 0 ? made.filter(isWanted).flatMap(({ calls }) => calls) : []);
  return unexpected.map((change) => {
    const neededCalls = change.calls.filter((call) => needed.has(call));
    return { ...unexpectedChange(change), ...(neededCalls.length > 0 && { neededCalls }) };
  });
}

/** A finding from a message of any number of lines. */
export function fromMessage(kind: FindingKind, message: string, calls: number[] = []): Finding {
  const [text = '', ...details] = message
    .split(/\r?\n/, 200)
    .filter((line) => line.trim() !== '')
    .map((line) => oneLine(line, 500));
  return { kind, text, calls, ...(details.length > 0 && { details }) };
}

export function fromFailure(failure: WorldFailure): Finding {
  if (failure.kind === 'late') {
    return {
      kind: 'late-call',
      text: `${oneLine(failure.name, 60)} ${print(failure.args)} was called after the end, and was refused`,
      details: [
        ...failure.violations.map(({ message }) => oneLine(message, 300)),
        'Await every call, and all work that leads to one, before the agent or the test returns.',
      ],
      calls: [],
    };
  }
  if (failure.kind === 'late-write') return fromMessage('late-call', failure.message);
  if (failure.kind === 'refused') return fromMessage('refused', failure.message, failure.calls);
  return fromMessage('rule' in failure ? 'violation' : 'author', failure.message, [failure.call ?? []].flat());
}
