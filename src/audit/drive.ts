import type { Json } from '../json/json';
import { leavesOf } from '../json/leaves';
import { NOT_PASSED_ON } from '../model/call-ledger';
import type { RunRecord } from '../results/record';
import type { Plan } from '../runner/plan';
import { playOnce } from '../runner/play-once';
import type { Prepared } from '../runner/prepare';
import type { Run } from '../runner/spec';
import { isRunFolder, pairWords, replaceWords } from '../text/words';
import { runsRealCode } from '../world/blueprint';
import type { Evidence } from '../world/evidence';
import { requireEngine } from '../world/expose';
import { Origins } from '../world/origins/origins';
import { ownFolder } from '../world/origins/twin';
import { ToolAnswers } from './tool-answers';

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

/** Field by field, since a mutant's result differs in more than its ids. */
function alignWords(one: Json | undefined, other: Json | undefined) {
  const others = new Map(leavesOf(other ?? null).map(([path, leaf]) => [path.join('.'), leaf]));
  return leavesOf(one ?? null).flatMap(
    ([path, leaf]) => pairWords(`${leaf as string}`, `${others.get(path.join('.')) as string}`) ?? [],
  );
}

/** Runs the scenario with a stand-in that makes these calls. It says what the agent said in `original`, or nothing. */
export async function drive(plan: Prepared, moves: readonly Move[], original?: RunRecord): Promise<Driven> {
  const said = (role: string) =>
    (original?.conversation ?? []).filter((turn) => turn.role === role).map(({ content }) => content);
  const replies = said('assistant');
  let turns = 0;
  const isReal = runsRealCode(plan.blueprint);
  const renamed = new Map<string, string>();

  async function agent({ world }: Run): Promise<unknown> {
    const engine = requireEngine('The audit', world);
    const turn = turns++;
    for (const { name, args, blocked, result } of moves.filter((move) => move.turn === turn)) {
      const sent = isReal
        ? replaceWords(
            JSON.stringify(args),
            (word) => renamed.get(word) ?? (isRunFolder(word) ? ownFolder(engine, word) : word),
          )
        : args;
      const origin = blocked ? { withheld: { error: NOT_PASSED_ON, expected: true } } : undefined;
      const { record } = await engine.submit(name, sent, origin);
      if (!isReal) continue;
      const origins = new Origins(engine.evidence);
      for (const [old, word] of alignWords(result, record.result))
        if (!origins.isSeed(old) && origins.isNewWithoutRepeating(word)) renamed.set(old, word);
    }
    if (!original) return '';
    return turn < replies.length - 1 ? replies[turn] : original.reply;
  }

  const { spec, blueprint } = plan;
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
      // An agent that saves a call elsewhere could make the same mutation within these.
      budget: undefined,
      maxCalls: Infinity,
    },
    blueprint: { ...blueprint, faults: blueprint.faults.map((fault) => ({ ...fault, stallMs: 0 })) },
  };
  const { record, evidence, log } = await playOnce(
    withoutModels,
    original?.number ?? 1,
    () => new ToolAnswers(original),
  );
  return { record, evidence, unfired: log.some((entry) => entry.kind === 'finished' && entry.unfired.length > 0) };
}
