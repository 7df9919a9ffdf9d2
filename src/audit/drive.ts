import type { Json } from '../json/json';
import { NOT_PASSED_ON } from '../model/call-ledger';
import { ReplaySource } from '../model/recording/replay-source';
import type { RunRecord } from '../results/record';
import { hasFinding, outcomeOf } from '../results/verdict';
import type { Plan } from '../runner/plan';
import { playOnce } from '../runner/play-once';
import type { Prepared } from '../runner/prepare';
import type { MakeSource } from '../runner/run-once';
import type { Run } from '../runner/spec';
import { alignValues, kindOf, replaceValues } from '../text/generated-values';
import { runsRealCode } from '../world/blueprint';
import type { Engine } from '../world/engine';
import type { Evidence } from '../world/evidence';
import { requireEngine } from '../world/expose';
import { valuesAtStart } from '../world/generated';

/** A call for a stand-in agent to make, in the user's `turn`, counted from 0. */
export interface Move {
  name: string;
  args: Json;
  turn: number;
  /** It is asked for and held back, as `expect.blocked` wants. */
  blocked?: boolean;
  /** What the agent was answered. Real code may now answer with other ids, which later calls must then use. */
  result?: Json;
}

export interface Driven {
  record: RunRecord;
  evidence: Evidence;
  /** Jest would fail it for a fault that it left unfired. */
  unfired: boolean;
}

const noModel: MakeSource = (_, { mask, secrets, signal }) =>
  new ReplaySource(undefined, { mask, secrets, signal, absence: 'Its body asks a model, which an audit does not do.' });

/** The calls after this number are a body's own. */
export function lastAgentCall({ body }: Plan, { conversation }: RunRecord): number {
  return (body && conversation.findLast(({ role }) => role === 'assistant')?.callsBefore) ?? Infinity;
}

/** The agent's calls that reached a tool. Those of a body are left out, since it will make them again. */
export function movesOf(run: RunRecord, plan: Prepared): Move[] {
  const [{ calls, conversation }, { blocked }] = [run, plan];
  const starts = conversation.filter(({ role }) => role === 'user').map(({ callsBefore }) => callsBefore);
  const last = lastAgentCall(plan, run);
  return calls
    .filter(
      ({ name, status, number }) =>
        (status !== 'invalid' || blocked.some(({ tool }) => tool === name)) && number <= last,
    )
    .map(({ name, args, number, status, result }) => ({
      name,
      args,
      result,
      blocked: status === 'invalid',
      turn: Math.max(
        0,
        starts.findLastIndex((before) => before < number),
      ),
    }));
}

export function lastTurnOf({ conversation }: RunRecord): number {
  return Math.max(0, conversation.filter(({ role }) => role === 'user').length - 1);
}

/** For the path of an earlier run's folder, this run's, as it stands in JSON text. It can be told if there is only one. */
function ownFolder({ blueprint, data }: Engine, value: string): string {
  const paths = [...blueprint.stores.values()].flatMap(
    ({ store }) => (data.copyOf(store) as { path?: string }).path ?? [],
  );
  return kindOf(value) === 'folder' && paths.length === 1 ? JSON.stringify(paths[0]).slice(1, -1) : value;
}

/** Runs the scenario with a stand-in that makes these calls. It says what the agent said in `original`, or nothing. */
export async function drive(plan: Prepared, moves: readonly Move[], original?: RunRecord): Promise<Driven> {
  const said = (role: string) =>
    (original?.conversation ?? []).filter((turn) => turn.role === role).map(({ content }) => content);
  const replies = said('assistant');
  let turns = 0;
  const isReal = runsRealCode(plan.blueprint);
  const isGiven = (id: string) => valuesAtStart(plan.blueprint.start).has(id);
  const renamed = new Map<string, string>();

  async function agent({ world }: Run): Promise<unknown> {
    const engine = requireEngine('The audit', world);
    const turn = turns++;
    for (const { name, args, blocked, result } of moves.filter((move) => move.turn === turn)) {
      const sent = isReal
        ? replaceValues(JSON.stringify(args), (value) => renamed.get(value) ?? ownFolder(engine, value))
        : args;
      const origin = blocked ? { withheld: { error: NOT_PASSED_ON, expected: true } } : undefined;
      const { record } = await engine.submit(name, sent, origin);
      const pairs = isReal ? alignValues(JSON.stringify([result]), JSON.stringify([record.result])) : [];
      for (const [old, value] of pairs) if (kindOf(old) === 'uuid' && !isGiven(old)) renamed.set(old, value);
    }
    if (!original) return '';
    return turn < replies.length - 1 ? replies[turn] : original.reply;
  }

  const { spec, blueprint } = plan;
  const withoutModels: Prepared = {
    ...plan,
    spec: {
      ...spec,
      ...(original && spec.user && { request: undefined, turns: said('user') }),
      agent,
      script: undefined,
      user: undefined,
      judge: undefined,
      // An agent that saves a call elsewhere could make the same mutation within these.
      budget: undefined,
      maxCalls: Infinity,
    },
    blueprint: { ...blueprint, faults: blueprint.faults.map((fault) => ({ ...fault, stallMs: 0 })) },
  };
  const ended = await playOnce(withoutModels, original?.number ?? 1, noModel);
  // An unfired fault says that the scenario missed its mark, and nothing of what the agent did: one more call would fire it.
  const findings = ended.record.findings.filter(({ kind }) => kind !== 'unfired-fault');
  const record = { ...ended.record, findings, outcome: outcomeOf({ findings }) };
  return { record, evidence: ended.evidence, unfired: hasFinding(ended.record, 'unfired-fault') };
}
