import type { Exploration } from './results/exploration';
import type { Results } from '../run/record/record';
import { redact } from '../util/text/secrets';

// Every report is made from what these return, so that no cut or escape can hide a credential first.
// They work in pieces, since the whole may be longer than the longest string. `generator` says that a file is ours.

export function redactResults(results: Results): Results {
  const scenarios = results.scenarios.map((scenario) => ({
    ...redact({ ...scenario, runs: [] }),
    runs: scenario.runs.map(redact),
  }));
  return { ...redact({ ...results, scenarios: [] }), generator: results.generator, scenarios };
}

export function redactExploration(exploration: Exploration): Exploration {
  const { generator, probes } = exploration;
  return { ...redact({ ...exploration, probes: [] }), generator, probes: probes.map(redact) };
}
