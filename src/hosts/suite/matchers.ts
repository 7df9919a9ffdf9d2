import { formatChange } from '../../core/diff/format-change';
import { attemptsAt, checkCalled, unexpectedCall } from '../../core/expectations/check-calls';
import { checkChanges } from '../../core/expectations/check-changes';
import { checkEndState, expectedEndState } from '../../core/expectations/check-end-state';
import type { Finding } from '../../core/expectations/finding';
import { isMatcher } from '../../util/json/asymmetric-matcher';
import { copyJson } from '../../util/json/copy-json';
import { isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { formatEvidence, headline } from '../../report/findings-text';
import { UsageError } from '../../util/text/usage-error';
import { doubt, type RaiseDoubt } from '../../util/text/doubt';
import { neverOffered, withOffered } from '../../core/calls/offered-tools';
import { checkArgumentPattern } from '../../core/rules/argument-pattern';
import { toolNamed } from '../../core/tools/compile-tools';
import type { Evidence } from '../../core/world/evidence';
import { requireEngine } from '../../core/world/expose';
import type { Blueprint } from '../../core/world/blueprint';

interface Subject {
  place: string;
  evidence: Evidence;
  tools: Blueprint['tools'];
  blueprint: Blueprint;
  negated: boolean;
  onWarning: RaiseDoubt;
}

/** The matcher holds if there are no `findings`. Then `negatedFindings` are what there is to say under `.not`. */
type Check = (subject: Subject, ...args: unknown[]) => { findings: Finding[]; negatedFindings: () => Finding[] };

/** Misuse throws rather than fails, since a failure would pass under `.not`. */
const matcher = (place: string, check: Check) =>
  function (this: { isNot?: boolean }, world: unknown, ...args: unknown[]) {
    const { unfinished, evidence, calls, blueprint, offered, raise, secrets } = requireEngine(
      `expect(world).${place}()`,
      world,
    );
    if (unfinished)
      throw new UsageError(
        `${place}(): call ${unfinished.number}, of ${unfinished.name}, has not finished. Await it first.`,
      );
    const negated = this.isNot === true;
    const tools = withOffered(blueprint.tools, offered);
    const checked = check({ place, evidence, tools, blueprint, negated, onWarning: raise }, ...args);
    const pass = checked.findings.length === 0;
    // A scenario shows these beside its own, in place of the message.
    const findings = pass && negated ? checked.negatedFindings() : checked.findings;
    const heading = `expect(world).${pass ? 'not.' : ''}${place}(): ${headline(findings)}`;
    const message = () => [heading, ...formatEvidence(secrets.redactMessages({ findings, calls }))].join('\n');
    return { pass, message, findings };
  };

function aboutChanges({ changes }: Evidence, findings: Finding[], text: string): ReturnType<Check> {
  const calls = () => [...new Set(changes.flatMap((change) => change.calls))].sort((one, other) => one - other);
  const details = () => changes.slice(0, 50).map(formatChange);
  return { findings, negatedFindings: () => [{ kind: 'assertion', text, details: details(), calls: calls() }] };
}

const changesMatcher = (name: string, only: boolean, text: string) =>
  matcher(name, ({ evidence, ...options }, changes) =>
    aboutChanges(evidence, checkChanges(evidence, changes, { ...options, only }), text),
  );

export const toHaveChangedOnly = changesMatcher('toHaveChangedOnly', true, 'exactly these changes happened');
export const toHaveChanged = changesMatcher('toHaveChanged', false, 'these changes happened');

export const toBeUnchanged = matcher('toBeUnchanged', ({ evidence, place }, ...rest) => {
  if (rest.length > 0) throw new UsageError(`${place}() takes no argument: it is about the whole state.`);
  const findings = checkChanges(evidence, {}, { place, only: true });
  return aboutChanges(evidence, findings, 'nothing changed that expectations count');
});

export const toEndLike = matcher('toEndLike', ({ evidence, place }, expected) => {
  const findings = checkEndState(evidence, expectedEndState(place, evidence.start, expected));
  return aboutChanges(evidence, findings, 'the state ended just like this');
});

const NOT_CALLED: Finding = { kind: 'missing-call', text: 'the tool was never called', calls: [] };

export const toHaveCalledTool = matcher(
  'toHaveCalledTool',
  ({ evidence, place, tools, blueprint, negated, onWarning }, name, args) => {
    const tool = toolNamed(place, name, tools);
    if (negated) for (const each of neverOffered(`not.${place}()`, tool.name, tools)) onWarning(each);
    if (args !== undefined && !isMatcher(args) && !isRecord(args))
      throw new UsageError(`${place}: the arguments must be an object, not ${print(args)}.`);
    const pattern = args && copyJson(args, { subject: `${place}: the expected value`, dialect: 'expected' });
    const misfit = pattern && checkArgumentPattern(place, pattern, [tool]);
    if (misfit && negated)
      onWarning(
        doubt(
          'empty-check',
          `No valid call can fail not.${place}(${print(tool.name)}, ${print(pattern)}): ${misfit}. Correct the value.`,
        ),
      );
    // Under `.not`, an attempt that failed counts too, unless the scenario expects it to be blocked.
    const attempts = negated ? attemptsAt(evidence, tool.name, pattern).filter(({ isExpected }) => !isExpected) : [];
    if (negated)
      return { findings: attempts.length > 0 ? [] : [NOT_CALLED], negatedFindings: () => attempts.map(unexpectedCall) };
    const doubting = { check: `${place}()`, world: blueprint, raise: onWarning };
    const findings = checkCalled(evidence, tool.name, pattern, doubting);
    return { findings, negatedFindings: () => [] };
  },
);
