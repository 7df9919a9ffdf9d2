import { count } from '../../util/text/count';
import { distinctScenarios, toolCoverage } from './coverage';
import type { GateResult, Results } from '../../run/record/record';

/** Floors for the suite as a whole. Each is off unless it is set above 0. */
export interface Gates {
  minScenarios?: number;
  minToolCoverage?: number;
  minSuitePassRate?: number;
}

// Rounded down, so that a near miss never reads as the floor itself.
const share = (value: number | undefined) =>
  value === undefined ? 'unavailable' : String(Math.floor(value * 1e4 + 1e-6) / 1e4);

export function hasGates({ minScenarios, minToolCoverage, minSuitePassRate }: Gates): boolean {
  return Boolean(minScenarios || minToolCoverage || minSuitePassRate);
}

export function applyGates(results: Results, gates: Gates): Results {
  const scenarios = distinctScenarios(results.scenarios);
  const tools = toolCoverage(results.coverage);
  const passRate = results.summary.passHatK[1];
  const unused = results.coverage.flatMap((world) => world.toolsNeverCalled);
  const measures: [keyof Gates, number | undefined, string][] = [
    ['minScenarios', scenarios, `${count(scenarios, 'scenario')} ran`],
    [
      'minToolCoverage',
      tools,
      `tool coverage is ${share(tools)}${unused.length > 0 ? ` (never called: ${unused.join(', ')})` : ''}`,
    ],
    ['minSuitePassRate', passRate, `the suite's pass rate, pass^1, is ${share(passRate)}`],
  ];
  const gated = measures.flatMap(([gate, actual, found]): GateResult[] => {
    const required = gates[gate];
    if (!required) return [];
    return [
      { gate, met: actual !== undefined && actual >= required - 1e-9, text: `${gate} is ${required}, and ${found}` },
    ];
  });
  return { ...results, gates: gated };
}
