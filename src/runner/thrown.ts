import { stripVTControlCharacters } from 'node:util';
import { fromMessage, type Finding, type FindingKind } from '../expectations/finding';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { userPlace } from '../text/stack';
import { isUsageError } from '../text/usage-error';

/** What an error from the agent or the body says about a run. */
export function findingsFromThrown(thrown: unknown, source: 'agent' | 'body'): Finding[] {
  const { matcherResult, name } = Object(thrown) as { matcherResult?: { findings?: Finding[] }; name?: unknown };
  const place = userPlace(thrown);
  const located = (finding: Finding): Finding =>
    place ? { ...finding, details: [...(finding.details ?? []), `(${oneLine(place.file)}:${place.line})`] } : finding;
  const finding = (kind: FindingKind, prefix = '') =>
    located(fromMessage(kind, prefix + stripVTControlCharacters(messageOf(thrown))));

  const [first, ...rest] = matcherResult?.findings ?? [];
  if (first) return [located(first), ...rest];
  if (isUsageError(thrown)) return [finding('author')];
  if (matcherResult || name === 'AssertionError') return [finding('assertion')];
  return [finding('crash', `the ${source} threw ${typeof name === 'string' ? `${name}: ` : ''}`)];
}
