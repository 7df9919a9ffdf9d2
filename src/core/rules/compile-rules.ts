import { checkOptions, kinds, wholeNumber } from '../../util/json/check-options';
import { copyJson } from '../../util/json/copy-json';
import { isMatcher } from '../../util/json/asymmetric-matcher';
import { isRecord } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { doubt, type Doubt } from '../../util/text/doubt';
import { neverOffered } from '../calls/offered-tools';
import { checkArgumentPattern } from './argument-pattern';
import {
  declaredArguments,
  declaredFields,
  requireArguments,
  toolNamed,
  type CompiledTool,
  type ToolTable,
} from '../tools/compile-tools';
import { always, atMost, onlyAfter, withArguments, type Condition, type RuleOptions } from './conditions';
import { when } from './when';

export interface CompiledRule extends Condition {
  tools: readonly string[];
  reason?: string;
  /** The user's function in the rule, if it has one. */
  predicate?: object;
  /** Why the rule is probably not what was meant. */
  doubt?: Doubt;
  /** The same, once a run has shown which tools there are. */
  doubtsWith(offered: ToolTable): Doubt[];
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
    const { reason, when, accepted } = rule;
    const condition = compileCondition(place, rule, table);
    // Any other option that is left out makes a rule forbid more.
    const unset = rule.unlessAfter && (['accepted', 'same'] as const).find((name) => name in rule && !rule[name]);
    const text = `In the rule "${condition.text}", "${unset}" is undefined. Give it a value, or leave it out.`;
    return {
      tools: [rule.tool].flat(),
      reason,
      predicate: when ?? accepted,
      ...(unset && { doubt: doubt('empty-check', text) }),
      ...condition,
      doubtsWith: (offered) => doubtsOf(place, rule, condition.text, offered),
    };
  });
}

function doubtsOf(place: string, rule: RuleOptions, text: string, offered: ToolTable): Doubt[] {
  // An earlier call that cannot be made forbids more.
  const absent = [rule.tool].flat().flatMap((name) => neverOffered(`The rule "${text}"`, name, offered));
  try {
    return [...absent, ...[compileCondition(place, rule, offered).doubt ?? []].flat()];
  } catch (error) {
    return [...absent, doubt('empty-check', messageOf(error))];
  }
}

/** Predicates from one factory read alike. Reports know a rule by its text, so the later ones are numbered. */
export function numberNamesakes(rules: readonly CompiledRule[]): CompiledRule[] {
  return rules.map((rule) => {
    const predicates = new Set(rules.filter(({ text }) => text === rule.text).map(({ predicate }) => predicate));
    const position = [...predicates].indexOf(rule.predicate);
    return position === 0 ? rule : { ...rule, text: `${rule.text} (${position + 1})` };
  });
}

function compileCondition(place: string, rule: RuleOptions, table: ToolTable): Condition & { doubt?: Doubt } {
  const tools = [rule.tool].flat().map((name) => toolNamed(place, name, table));
  const subject = tools.map((tool) => tool.name).join(' or ');
  const [form, secondForm] = FORMS.filter((name) => rule[name] !== undefined);
  if (secondForm) throw new UsageError(`${place}: "${form}" and "${secondForm}" do not combine. Write two rules.`);
  if (rule.accepted && form !== 'unlessAfter') throw new UsageError(`${place}: "accepted" needs "unlessAfter".`);
  if (rule.same && form !== 'unlessAfter' && form !== 'moreThan') {
    throw new UsageError(`${place}: "same" needs "unlessAfter" or "moreThan".`);
  }

  const same = [rule.same ?? []].flat();
  for (const tool of tools) requireArguments(place, same, [tool]);
  if (rule.when) return when(subject, rule.when, (offered) => (tools.length === 1 && offered) || argumentNames(tools));
  if (rule.args) {
    const pattern = copyJson(rule.args, { subject: `${place}: "args"`, dialect: 'expected' });
    const misfit = checkArgumentPattern(place, pattern, tools);
    const condition = withArguments(subject, pattern);
    if (misfit === undefined) return condition;
    const remedy = 'Correct the value, or use "when".';
    return {
      ...condition,
      doubt: doubt('empty-check', `No valid call can break the rule "${condition.text}": ${misfit}. ${remedy}`),
    };
  }
  if (rule.moreThan !== undefined) return atMost(subject, [rule.tool].flat(), rule.moreThan, same);
  if (rule.unlessAfter === undefined) return always(subject);

  const earlier = toolNamed(place, rule.unlessAfter, table);
  requireArguments(place, same, [earlier]);
  const sameIsDeclared = same.length === 0 || declaredArguments(earlier) !== undefined;
  return onlyAfter(subject, earlier, same, sameIsDeclared, rule.accepted);
}

/** All that a predicate may find in `args`, where that is known. */
function argumentNames(tools: readonly CompiledTool[]): string[] | undefined {
  const lists = tools.map((tool) => declaredFields(tool.parameters.validatedSchema() ?? {}, tool.parameters.names));
  return lists.includes(undefined) ? undefined : (lists as string[][]).flat();
}
