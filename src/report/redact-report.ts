import type { Results } from '../run/record/record';
import { redact } from '../util/text/secrets';
import type { Exploration } from './results/exploration';
import type { Review } from './results/review';

export type Subject = Results | Exploration | Review;

/**
 * Every report is made from what this returns, so that no cut or escape can hide a credential first. It works in pieces,
 * since the whole may be longer than the longest string. `generator` is kept, since it says that a file is ours.
 */
export function redactReport<Given extends Subject>(subject: Given): Given {
  const { generator } = subject;
  if ('probes' in subject)
    return { ...redact({ ...subject, probes: [] }), generator, probes: subject.probes.map(redact) };
  const scenarios = subject.scenarios.map((each) =>
    'runs' in each ? { ...redact({ ...each, runs: [] }), runs: each.runs.map(redact) } : redact(each),
  );
  return { ...redact({ ...subject, scenarios: [] }), generator, scenarios };
}
