import { count } from '../../util/text/count';
import { distinctScenarios, toolCoverage } from './coverage';
import type { GateResult, Results } from '../../run/record/record';
import { variableOf, type Gates } from '../../run/settings';

export type { Gates };

// Rounded down, so that a near miss never reads as the minimum itself.
const share = (value: number | undefined) =>
  value === undefined ? 'unavailable' : String(Math.floor(value * 1e4 + 1e-6) / 1e4);

const namesOf = (gates: Gates) =>
  (['minScenarios', 'minToolCoverage', 'minSuitePassRate'] as const).filter((name) => gates[name]);

export const hasGates = (gates: Gates) => namesOf(gates).length > 0;

/** The failure of a command that has gates, and no results to judge them by. `why` includes the remedy. */
export function unjudgedGates(gates: Gates, why: string): string {
  const off = namesOf(gates).map((name) => `${variableOf(name)}=0`);
  return `agent-scenarios cannot check ${namesOf(gates).join(' and ')}, ${why}\nTo run with no gate, set ${off.join(' ')}.`;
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
