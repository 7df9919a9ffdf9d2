import { matches } from '../../core/diff/matches';
import { equalJson } from '../../util/json/equal-json';
import { isRecord, type Json } from '../../util/json/json';
import type { AskedCall } from './asked-call';

const letters = (name: string) => name.toLowerCase().replace(/[^\p{L}\d]/gu, '');
const overlaps = (one: Json, other: Json) => matches(one, other, { partial: true });
const valuesOf = (args: Json) => (isRecord(args) ? Object.values(args) : []);

/**
 * The asked call behind one that came with no id of the model's: from a loop of the user's own, `runTools` or MCP, or
 * from an API that gives none. On its way, arguments may have been added, stripped or changed.
 */
export function pairWithoutId(open: readonly AskedCall[], name: string, args: Json): AskedCall | undefined {
  const candidates = open.filter((call) => call.name === name);
  const current = candidates.filter(({ waiting }) => !waiting);
  return (
    candidates.find((call) => equalJson(call.args, args)) ??
    candidates.findLast((call) => isRecord(call.args) && overlaps(args, call.args)) ??
    candidates.findLast((call) => isRecord(call.args) && overlaps(call.args, args)) ??
    current.find((call) => isRecord(call.args)) ??
    current[0] ??
    underAnotherName(open, name, args)
  );
}

/** The agent's own tool may wrap one of the world's, and a loop may repair a name that the model got wrong. */
function underAnotherName(open: readonly AskedCall[], name: string, args: Json): AskedCall | undefined {
  const others = open.filter(({ isWorldTool }) => !isWorldTool);
  const values = valuesOf(args);
  const within = (some: Json[], all: Json[]) => some.every((one) => all.some((other) => equalJson(one, other)));
  const sharesValues = (call: AskedCall) => within(values, valuesOf(call.args)) || within(valuesOf(call.args), values);
  return (
    others.find((call) => letters(call.name).includes(letters(name)) && sharesValues(call)) ??
    others.find((call) => equalJson(call.args, args) && (values.length > 0 || !call.offered)) ??
    others.find(({ offered }) => !offered)
  );
}
