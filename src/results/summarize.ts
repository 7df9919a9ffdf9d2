import { RESULTS_VERSION, type Results, type ScenarioRecord, type Summary } from './record';
import { tally } from './verdict';

export function assembleResults(scenarios: ScenarioRecord[], problems: string[]): Results {
  return { version: RESULTS_VERSION, scenarios, problems, summary: summarize(scenarios) };
}

function summarize(scenarios: readonly ScenarioRecord[]): Summary {
  const counts = { scenarios: scenarios.length, passed: 0, failed: 0, errored: 0 };
  for (const { status } of scenarios) counts[status]++;
  return { ...counts, passHatK: passHatK(scenarios) };
}

/** The mean over scenarios of C(passes, k) / C(runs, k), for each k that all of them have enough judged runs for. */
function passHatK(scenarios: readonly ScenarioRecord[]): Record<string, number> {
  const samples = scenarios.map(({ runs }) => tally(runs)).filter(({ passed, failed }) => passed + failed > 0);
  if (samples.length === 0) return {};
  const fewest = samples.reduce((least, { passed, failed }) => Math.min(least, passed + failed), Infinity);
  const sums = new Array<number>(fewest).fill(0);
  for (const { passed, failed } of samples) {
    let chance = 1;
    sums.forEach((sum, drawn) => {
      chance *= Math.max(0, passed - drawn) / (passed + failed - drawn);
      sums[drawn] = sum + chance;
    });
  }
  return Object.fromEntries(sums.map((sum, index) => [index + 1, Number((sum / samples.length).toFixed(12))]));
}
