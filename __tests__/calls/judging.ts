import type { CallContext } from '../../src/core/calls/call-context';
import type { OfferedTools } from '../../src/core/calls/offered-tools';
import { compileRules } from '../../src/core/rules/compile-rules';
import type { RuleOptions } from '../../src/core/rules/conditions';
import { RuleChecker, type Invariant } from '../../src/core/rules/rule-checker';
import type { WorldEvent } from '../../src/core/world/events';
import type { RunScope } from '../../src/util/scope/run-scope';
import { closed, tableOf, type Events } from './events';

/** Predicates read the arguments and the state freely. */
export type Loose = any;
export type Rule = string | (Omit<RuleOptions, 'when'> & { when?: (attempt: Loose) => unknown });
export type Judged = CallContext & { invariants?: Invariant[]; offered?: OfferedTools };

/** `heard` has a line for each violation, mistake and doubt that the checker tells of. */
export function checkerOf(world: Judged, ...rules: Rule[]) {
  const heard: string[] = [];
  const emit = (event: Loose) => {
    const { kind, call, message } = event.failure ?? {};
    heard.push(event.kind === 'failure' ? `${kind} ${call}: ${message}` : `${event.kind}: ${event.doubt}`);
  };
  const compiled = { invariants: [], ...world, names: ['paid'], rules: compileRules('Test', rules, world.tools) };
  const checker = new RuleChecker(compiled, world.offered ?? new Map(), { emit } as RunScope<WorldEvent>);
  return { checker, heard };
}

/** What a rule makes of a run that has ended. */
export function judged(world: Judged, rule: Rule, ...events: Events): string[] {
  const { checker, heard } = checkerOf(world, rule);
  checker.report(tableOf(world, events, closed), true);
  return heard;
}

/** Such as "rule 2" for a violation by the second call, or a doubt's code. */
export const gist = (line: string) => /^doubt: .*\[([\w-]+)\]$/.exec(line)?.[1] ?? line.slice(0, line.indexOf(':'));
