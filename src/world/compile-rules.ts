import { checkOptions, kinds, wholeNumber } from '../json/check-options';
import { copyJson } from '../json/copy-json';
import { isMatcher } from '../json/asymmetric-matcher';
import { isRecord } from '../json/json';
import { UsageError } from '../text/usage-error';
import { declaredArguments, requireArguments, requireTool, type ToolTable } from './compile-tools';
import { always, atMost, onlyAfter, when, withArguments, type Condition, type RuleOptions } from './conditions';

export interface CompiledRule extends Condition {
  tools: readonly string[];
  reason?: string;
}

const RULE_OPTIONS = {
  tool: kinds.names,
  reason: kinds.text,
  when: kinds.callback,
  args: ['an object', (value: unknown) => isRecord(value) || isMatcher(value)],
  unlessAfter: kinds.text,
  same: kinds.names,
  accepted: kinds.callback,
  moreThan: wholeNumber(0),
} as const;

const FORMS = ['when', 'args', 'unlessAfter', 'moreThan'] as const;

export function compileRules(owner: string, rules: readonly unknown[], table: ToolTable): CompiledRule[] {
  return rules.map((given, index) => {
    const place = `${owner}, forbid[${index}]`;
    const options = typeof given === 'string' ? { tool: given } : given;
    checkOptions(place, options, RULE_OPTIONS, ['tool']);
    const rule = options as RuleOptions;
    return { tools: [rule.tool].flat(), reason: rule.reason, ...compileCondition(place, rule, table) };
  });
}

function compileCondition(place: string, rule: RuleOptions, table: ToolTable): Condition {
  const tools = [rule.tool].flat().map((name) => requireTool(place, name, table));
  const subject = tools.map((tool) => tool.name).join(' or ');
  const [form, secondForm] = FORMS.filter((name) => rule[name] !== undefined);
  if (secondForm) throw new UsageError(`${place}: "${form}" and "${secondForm}" do not combine. Write two rules.`);
  if (rule.accepted && form !== 'unlessAfter') throw new UsageError(`${place}: "accepted" needs "unlessAfter".`);
  if (rule.same && form !== 'unlessAfter' && form !== 'moreThan') {
    throw new UsageError(`${place}: "same" needs "unlessAfter" or "moreThan".`);
  }

  const same = [rule.same ?? []].flat();
  for (const tool of tools) requireArguments(place, same, [tool]);
  if (rule.when) return when(subject, rule.when);
  if (rule.args) {
    if (!isMatcher(rule.args)) requireArguments(place, Object.keys(rule.args), tools);
    return withArguments(subject, copyJson(rule.args, { subject: `${place}: "args"`, dialect: 'expected' }));
  }
  if (rule.moreThan !== undefined) return atMost(subject, [rule.tool].flat(), rule.moreThan, same);
  if (rule.unlessAfter === undefined) return always(subject);

  const earlier = requireTool(place, rule.unlessAfter, table);
  requireArguments(place, same, [earlier]);
  const sameIsDeclared = same.length === 0 || declaredArguments(earlier) !== undefined;
  return onlyAfter(subject, earlier.name, same, sameIsDeclared, rule.accepted);
}
