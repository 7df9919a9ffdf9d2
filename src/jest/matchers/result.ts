import { formatChange } from '../../diff/format-change';
import type { Finding } from '../../expectations/finding';
import { formatEvidence, headline } from '../../report/findings-text';
import { Secrets } from '../../text/secrets';
import { UsageError } from '../../text/usage-error';
import type { Engine } from '../../world/engine';
import { requireEngine } from '../../world/expose';

export interface MatcherContext {
  isNot?: boolean;
}

export interface MatcherResult {
  pass: boolean;
  message(): string;
  /** A scenario shows these beside its own, in place of the message. */
  findings: Finding[];
}

/** Throws rather than fails, since a failure would pass under `.not`. */
export function settledEngine(matcher: string, received: unknown): Engine {
  const engine = requireEngine(`expect(world).${matcher}()`, received);
  const call = engine.unfinished;
  if (call)
    throw new UsageError(`${matcher}(): call ${call.number}, of ${call.name}, has not finished. Await it first.`);
  return engine;
}

/** The matcher holds if there are no `findings`. Then `whyNot` is what there is to say under `.not`. */
export function resultOf(
  { isNot }: MatcherContext,
  matcher: string,
  engine: Engine,
  findings: Finding[],
  whyNot: () => Finding[],
): MatcherResult {
  const pass = findings.length === 0;
  const shown = pass && isNot ? whyNot() : findings;
  const message = () => {
    const evidence = formatEvidence({ findings: shown, calls: engine.calls });
    return new Secrets().redact(
      [`expect(world).${pass ? 'not.' : ''}${matcher}(): ${headline(shown)}`, ...evidence].join('\n'),
    );
  };
  return { pass, message, findings: shown };
}

export function heldAnyway(engine: Engine, text: string): Finding[] {
  const { changes } = engine;
  const calls = [...new Set(changes.flatMap((change) => change.calls))].sort((one, other) => one - other);
  return [{ kind: 'assertion', text, details: changes.slice(0, 50).map(formatChange), calls }];
}
