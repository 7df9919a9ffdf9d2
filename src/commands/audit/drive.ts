import { withOffered } from '../../core/calls/offered-tools';
import type { Json } from '../../util/json/json';
import { parseJson } from '../../util/json/parse-json';
import type { RunRecord } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { playOnce } from '../../run/play-once';
import type { Prepared } from '../../run/prepare';
import type { Run } from '../../run/spec';
import type { Secrets } from '../../util/text/secrets';
import { differingWords } from '../../util/text/words';
import { runsRealCode } from '../../core/world/blueprint';
import type { Engine } from '../../core/world/engine';
import type { Evidence } from '../../core/world/evidence';
import { requireEngine } from '../../core/world/expose';
import { GeneratedValues } from '../../core/generated/generated-values';
import { withOwnValues } from '../../core/generated/repeat-world';
import type { ToolTable } from '../../core/tools/compile-tools';
import { seedRowsIn, withSeedIds } from '../seed-ids';
import { withCredentials } from './credentials-again';
import { PlayedModel, ToolAnswers, type Move } from './played-model';

export interface Driven {
  record: RunRecord;
  evidence: Evidence;
  secrets: Secrets;
  /** The run left a fault unfired, for which its test would fail. */
  unfired: boolean;
  /** The world's tools, and any that the app has offered. */
  tools: ToolTable;
}

/** The calls after this number are a body's own. */
export function lastAgentCall({ body }: Plan, { conversation }: RunRecord): number {
  return (body && conversation.findLast(({ role }) => role === 'assistant')?.callsBefore) ?? Infinity;
}

/** Whether the world knows this tool only from the model's traffic. */
export const isObserved = ({ blueprint: { tools } }: Plan, name: string) =>
  tools.observesAll === true && !tools.has(name);

/** Whether the provider ran this tool, so that the app was never asked to. */
export const isHosted = (plan: Plan, { traffic }: RunRecord, name: string) =>
  isObserved(plan, name) &&
  !traffic.some(({ calls }) => calls.some((call) => [call.name, `${call.namespace}.${call.name}`].includes(name)));

/** The agent's calls that reached a tool. A body's calls are left out, since the body will make them again. */
export function movesOf(run: RunRecord, plan: Prepared): Move[] {
  const starts = run.conversation.filter(({ role }) => role === 'user').map(({ callsBefore }) => callsBefore);
  const last = lastAgentCall(plan, run);
  return run.calls.flatMap(({ name, args, number, status, result }) => {
    const blocked = status === 'invalid';
    if (blocked && !plan.blocked.some(({ tool }) => tool === name)) return [];
    if (number > last || isHosted(plan, run, name)) return [];
    const response = run.traffic.findLastIndex((each) => each.calls.length > 0 && each.callsBefore < number);
    const turn = starts.findLastIndex((before) => before < number);
    return { name, args, result, response, blocked, turn: Math.max(0, turn) };
  });
}

/** Runs the scenario with a stand-in that makes these calls, or has the app make them. The stand-in says what the agent said in `original`, or nothing. */
export async function drive(plan: Prepared, moves: readonly Move[], original?: RunRecord): Promise<Driven> {
  const said = (role: string) =>
    (original?.conversation ?? []).filter((turn) => turn.role === role).map(({ content }) => content);
  const replies = said('assistant');
  let turns = 0;
  const isReal = runsRealCode(plan.blueprint);
  const renamed = new Map<string, string>();

  const { spec, blueprint } = plan;
  const model = blueprint.tools.observesAll && new PlayedModel(original);
  const made: Move[] = [];

  function argsOf(move: Move, engine: Engine): Json {
    const ended = engine.log.filter(({ observed }) => !observed?.isOpen);
    made[Math.max(made.length, engine.callsMade)] = move;
    // After a crash, a server has started anew.
    const isSameSeed = engine.blueprint.start === blueprint.start;
    const args = withCredentials(
      isSameSeed ? move.args : withSeedIds(move.args, seedRowsIn(move.args, blueprint), engine.blueprint),
      ended.map(({ record }) => [made[record.number - 1]?.result, record.result]),
    );
    if (!isReal) return args;
    const values = new GeneratedValues(engine.evidence);
    for (const { record } of ended)
      for (const [old, word] of differingWords(made[record.number - 1]?.result, record.result))
        if (!values.isSeed(old) && values.seemsGenerated(word)) renamed.set(old, word);
    return withOwnValues(args, renamed, engine);
  }

  async function agent(run: Run): Promise<unknown> {
    const engine = requireEngine('The audit', run.world);
    const turn = turns++;
    const own = moves.filter((move) => move.turn === turn);
    if (model) {
      // A custom tool's input is text, and not JSON.
      const textOf = (move: Move) =>
        typeof move.args === 'string'
          ? (JSON.parse(argsOf(move, engine) as string) as string)
          : (argsOf(move, engine) as string);
      model.beginTurn(own, textOf, replies[turn] ?? '');
      return spec.agent?.(run);
    }
    for (const move of own) {
      const args = argsOf(move, engine);
      if (move.blocked) engine.report({ kind: 'held', name: move.name, args, denied: true });
      else await engine.submit(move.name, args);
    }
    if (!original) return '';
    if (turn >= replies.length - 1) return original.reply;
    // The conversation keeps a reply of data as its JSON.
    return typeof original.reply === 'object' ? (parseJson(replies[turn] ?? '') ?? replies[turn]) : replies[turn];
  }

  const withoutModels: Prepared = {
    ...plan,
    mayLeaveFaults: true,
    spec: {
      ...spec,
      ...(original && spec.user && { request: undefined, turns: said('user') }),
      agent,
      script: undefined,
      user: undefined,
      judge: undefined,
      // An agent that saves a call elsewhere could make the same mutation within these limits.
      budget: undefined,
      maxCalls: Infinity,
    },
    blueprint: { ...blueprint, isInvented: true, faults: blueprint.faults.map((fault) => ({ ...fault, stallMs: 0 })) },
  };
  const source = () => model ?? new ToolAnswers(original);
  const { record, evidence, log, secrets } = await playOnce(withoutModels, original?.number ?? 1, source);
  const unfired = log.some((entry) => entry.kind === 'finished' && entry.unfired.length > 0);
  const tools = withOffered(blueprint.tools, log.find((entry) => entry.kind === 'closed')?.offered ?? new Map());
  return { record, evidence, secrets, unfired, tools };
}
