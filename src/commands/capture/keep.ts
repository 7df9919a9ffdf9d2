import { Shape } from '../../core/diff/shape';
import { hostsOf } from '../../core/state/store';
import type { Blueprint } from '../../core/world/blueprint';
import { loadApps, worldOf } from '../../run/app/load';
import { planScenario } from '../../run/plan';
import type { ScenarioSpec } from '../../run/spec';
import { Code, toCode } from '../../util/json/code';
import { groupBy } from '../../util/json/group-by';
import { isRecord, type Json } from '../../util/json/json';
import { messageOf } from '../../util/text/message-of';
import { REDACTED } from '../../util/text/secrets';
import { readTime } from '../../util/text/times';
import type { CommandScenario } from '../frame';
import { isTyped } from '../test-source';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { editsBetween, writeRecipe, type Edit } from '../write-checks/recipe';
import { draftMode } from '../write-drafts/command';
import { packCode, unpackCode, type Drafted } from '../write-drafts/outcome';
import { proveDraft } from '../write-drafts/prove-draft';
import type { Kept } from './converse';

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

/** Plays a kept conversation through the file's own agent. `options` are the new scenario's, as lines of code. */
export async function keep(
  { name, turns: [request, ...turns], played }: Kept,
  scenario: CommandScenario,
  from: Blueprint,
) {
  const { header, where } = scenario;
  const options: Record<string, unknown> = { state: undefined, request, turns: turns.length > 0 ? turns : undefined };
  let drafted: Drafted;
  try {
    // A scenario's own `state` replaces that of `scenario.with`.
    const usual = await loadApps().withApp(worldOf(scenario.plan), from.seededOn, (copy) => copy.seed(undefined));
    const editsFrom = ({ start }: Blueprint) =>
      worthStating(played.secrets.redact(editsBetween(start, played.evidence.start)), usual);
    const edits = editsFrom(from).length > 0 ? editsFrom(usual) : [];
    const drawn = {
      start: played.secrets.redact(usual.start),
      ids: edits.length > 0 ? drawnIdsIn(usual.start, usual.start, scenario) : [],
    };
    const recipe = (hasTypes: boolean) => (edits.length > 0 ? writeRecipe(edits, hasTypes, drawn) : undefined);
    const code = recipe(isTyped(where.testPath));
    options.state = code && new Code(code);
    // The recipe that is proved is the one that is written. It holds the page's text only in string literals.
    const state = new Function(`return ${recipe(false)}`)() as ScenarioSpec['state'];

    const at = where.name.lastIndexOf(header.title);
    const fullName = where.name.slice(0, at) + name + where.name.slice(at + header.title.length);
    drafted = await proveDraft(
      {
        ...scenario,
        plan: draftBeside(scenario, { state, request, turns }),
        header: { ...header, name: fullName, title: name, request },
        where: { ...where, name: fullName, command: scenario.rerunCommand(fullName) },
      },
      draftMode(),
      played,
    );
  } catch (error) {
    drafted = { problem: messageOf(error), isUndecided: true, places: [], advice: [] };
  }
  options.expect = drafted.code ? new Code(unpackCode(drafted.code).replaceAll('\n', '\n  ')) : 'draft';
  const lines = Object.entries(options).flatMap(([option, value]) =>
    value === undefined ? [] : `  ${option}: ${toCode(value, '  ')},`,
  );
  return { drafted, options: packCode(lines.join('\n')) };
}

/** Leaves out what the world ignores, what was sent to services, credentials, and the times that mere browsing renews. */
function worthStating(edits: readonly Edit[], { shape: options, stores }: Blueprint): Edit[] {
  const shape = new Shape(options);
  const isSecret = (value: unknown) => JSON.stringify(value)?.includes(REDACTED);
  // People choose whole minutes.
  const isClockReading = (value: Json | undefined) => (readTime(`${value as string}`)?.ms ?? 0) % 60_000 !== 0;
  const counted = edits.filter(
    ({ path }) =>
      !shape.ignoresChange({ kind: 'updated', path }) &&
      !(path[1] === 'sent' && hostsOf(stores.get(`${path[0]}`)?.store)),
  );
  return [...groupBy(counted, ({ path }) => JSON.stringify(path.slice(0, 3))).values()]
    .filter((ofRow) => !ofRow.every(({ value }) => typeof value !== 'object' && isClockReading(value)))
    .flat()
    .map(({ path, value }) => ({
      path,
      value: isRecord(value) ? Object.fromEntries(Object.entries(value).filter((field) => !isSecret(field))) : value,
    }))
    .filter((edit) => !isSecret(edit));
}
