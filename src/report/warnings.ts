import type { ScenarioRecord } from '../run/record/record';
import { count, grouped } from '../util/text/count';
import { oneLine } from '../util/text/one-line';

const MAX_NAMED = 3;

/** One cause for a warning. Scenarios that share a cause have the same text for it. */
export interface Warning {
  text: string;
  scenarios: [ScenarioRecord, ...ScenarioRecord[]];
}

/** Each cause once, those that affect the most scenarios first. */
export function groupWarnings(scenarios: readonly ScenarioRecord[]): Warning[] {
  const byText = new Map<string, Warning>();
  for (const scenario of scenarios) {
    for (const text of new Set(scenario.warnings)) {
      const known = byText.get(text);
      if (known) known.scenarios.push(scenario);
      else byText.set(text, { text, scenarios: [scenario] });
    }
  }
  return [...byText.values()].sort((one, other) => other.scenarios.length - one.scenarios.length);
}

/** The first few scenarios of a warning, each as `show` gives it, and words for the rest. */
export function firstAffected<Shown>(
  { scenarios }: Pick<Warning, 'scenarios'>,
  show: (scenario: ScenarioRecord) => Shown,
): { shown: Shown[]; rest: string } {
  const more = scenarios.length - MAX_NAMED;
  return { shown: scenarios.slice(0, MAX_NAMED).map(show), rest: more > 0 ? ` and ${grouped(more)} more` : '' };
}

/** In plain text, where the same name in several files would only repeat itself. `total` is absent for one scenario. */
export function formatAffected({ scenarios }: Warning): { names: string; total: string | undefined } {
  const names = [...new Set(scenarios.map(({ name }) => name))];
  const shown = names.slice(0, MAX_NAMED).map((name) => oneLine(name));
  return {
    names: shown.join('; ') + (names.length > MAX_NAMED ? '; and others' : ''),
    total: scenarios.length > 1 ? `It affects ${count(scenarios.length, 'scenario')}.` : undefined,
  };
}
