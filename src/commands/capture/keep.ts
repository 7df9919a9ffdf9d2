import type { Blueprint } from '../../core/world/blueprint';
import { planScenario } from '../../run/plan';
import type { ScenarioSpec } from '../../run/spec';
import { Code, fieldLines } from '../../util/json/code';
import { messageOf } from '../../util/text/message-of';
import type { CommandScenario } from '../frame';
import { isTyped } from '../test-source';
import { draftMode } from '../write-drafts/command';
import { packCode, UNFINISHED, unpackCode, type Drafted } from '../write-drafts/outcome';
import { proveDraft } from '../write-drafts/prove-draft';
import type { Kept } from './converse';
import { optionsOf, wordsOfUser } from './options';

/** The options of its own that a scenario hands on to those that are captured beside it. */
const COPIED = ['world', 'agent', 'variant', 'runs', 'timeoutMs', 'mask', 'prices'];

export const copiedFrom = ({ plan }: CommandScenario): ScenarioSpec =>
  Object.fromEntries(
    Object.entries(plan.layers.at(-1) ?? {}).filter(([name, value]) => COPIED.includes(name) && value !== undefined),
  );

/** The draft that this scenario's callee and copied options would declare, with these options besides. */
export function draftBeside(scenario: CommandScenario, options: ScenarioSpec) {
  const { layers, listenToSdks } = scenario.plan;
  const own = { ...copiedFrom(scenario), ...options, expect: 'draft' };
  return { ...planScenario('The captured scenario', [...layers.slice(0, -1), own], undefined), listenToSdks };
}

/** A kept conversation: first as a draft, so that an interruption does not lose it, and then with what has come of that. */
export interface Keeping {
  name: string;
  /** The new scenario's, as packed lines of code. */
  options: string;
  drafted?: Drafted;
}

/** Plays a kept conversation through the file's own agent. */
export async function keep(
  kept: Kept,
  scenario: CommandScenario,
  from: Blueprint,
  send: (keeping: Keeping) => void,
): Promise<void> {
  const [{ name, turns, played }, { header, where }] = [kept, scenario];
  const linesOf = (options: object) => fieldLines(options).join('\n');
  let options: object = wordsOfUser(turns);
  const tell = (drafted?: Drafted) => {
    const expect = drafted?.code ? new Code(unpackCode(drafted.code).replaceAll('\n', '\n  ')) : 'draft';
    send({ name, options: packCode(linesOf({ ...options, expect })), drafted });
  };
  try {
    const optionsIn = await optionsOf(kept, scenario, from);
    options = optionsIn(isTyped(where.testPath));
    tell();
    // What is proved is what is written. That code holds the page's text only in string literals.
    const spec = new Function(`return {${linesOf(optionsIn(false))}}`)() as ScenarioSpec;
    const at = where.name.lastIndexOf(header.title);
    const fullName = where.name.slice(0, at) + name + where.name.slice(at + header.title.length);
    const renamed = {
      header: { ...header, name: fullName, title: name, request: spec.request },
      where: { ...where, name: fullName, command: scenario.rerunCommand(fullName) },
    };
    tell(await proveDraft({ ...scenario, ...renamed, plan: draftBeside(scenario, spec) }, draftMode(), played));
  } catch (error) {
    tell({ ...UNFINISHED, problem: messageOf(error) });
  }
}
