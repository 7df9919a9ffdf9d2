import { checkOptions, kinds, wholeNumber, type OptionKind } from '../../json/check-options';
import { copyJson } from '../../json/copy-json';
import { isList } from '../../json/json';
import { print } from '../../json/print';
import { count, numbered } from '../../text/count';
import { UsageError } from '../../text/usage-error';
import { checkArgumentPattern } from '../rules/argument-pattern';
import type { Attempt } from '../attempt';
import { requireTool, type ToolTable } from './compile-tools';
import { hasArguments } from '../rules/conditions';
import type { AnyTools, ValidArgsOf } from './tool-types';
import type { Like } from '../types';

interface FaultOptions {
  /** Which of the tool's calls fail, counted from 1 among the valid ones that have `args`. Default: the first. */
  on?: number | readonly number[] | 'every';
  /** The tool runs and its writes stand, and only its reply is lost. By default it does not run. */
  afterWrite?: boolean;
  /** What the agent is told. */
  error?: string;
  /** How long the call hangs before it fails. `Infinity` is for as long as the run lasts. */
  stallMs?: number;
}

/** The calls of a tool that have, partially, these arguments. */
export type CallPattern<Tools extends AnyTools> = {
  [Name in keyof Tools & string]: {
    tool: Name;
    args?: unknown extends ValidArgsOf<Tools[Name]> ? object : Like<ValidArgsOf<Tools[Name]>>;
  };
}[keyof Tools & string];

/** Makes chosen calls of a tool fail. */
export type Fault<Tools extends AnyTools = AnyTools> = FaultOptions & CallPattern<Tools>;

export type CompiledFault = Required<FaultOptions> & { tool: string; args: unknown };

const [, isPosition] = wholeNumber(1);
const [, isDelay] = wholeNumber(0, 2 ** 31 - 1);
const OPTIONS: Record<keyof Fault, OptionKind> = {
  tool: kinds.text,
  args: kinds.record,
  on: [
    "a call's number from 1, a list of them, or 'every'",
    (value) => value === 'every' || isPosition(value) || (isList(value) && value.length > 0 && value.every(isPosition)),
  ],
  afterWrite: kinds.flag,
  error: kinds.text,
  stallMs: ['a whole number of milliseconds, or Infinity', (value) => value === Infinity || isDelay(value)],
};

export function compileFaults(owner: string, faults: readonly unknown[], tools: ToolTable): CompiledFault[] {
  return faults.map((given, index) => {
    const place = `${owner}, faults[${index}]`;
    checkOptions(place, given, OPTIONS, ['tool']);
    const { tool, args = {}, on = 1, afterWrite = false, stallMs = 0, error } = given as Fault;
    const pattern = copyJson(args, { subject: `${place}: "args"`, dialect: 'expected' });
    // A value that no call has leaves the fault unfired, which fails the run.
    checkArgumentPattern(place, pattern, [requireTool(place, tool, tools)]);
    if (tools.get(tool)?.own?.isRemote)
      throw new UsageError(`${place}: ${tool} is only observed, so it cannot be made to fail.`);
    const usual = afterWrite || stallMs > 0 ? 'The request timed out.' : 'The service is unavailable.';
    return { tool, args: pattern, on, afterWrite, stallMs, error: error ?? usual };
  });
}

/** What has become of a fault so far. */
interface Progress {
  fault: CompiledFault;
  /** The numbers, in the trace, of the calls that it applies to. */
  seen: number[];
  firedOn: Set<number>;
}

/** Which faults one world's calls have met. */
export class FaultSchedule {
  private readonly progress: Progress[];

  constructor(faults: readonly CompiledFault[]) {
    this.progress = faults.map((fault) => ({ fault, seen: [], firedOn: new Set() }));
  }

  /** Counts a valid call, and gives the fault that is due on it. */
  dueOn(attempt: Attempt): CompiledFault | undefined {
    const concerned = this.progress.filter(
      ({ fault }) => fault.tool === attempt.name && hasArguments(attempt, fault.args),
    );
    for (const { seen } of concerned) seen.push(attempt.number);
    return concerned.find(({ fault: { on }, seen }) => on === 'every' || [on].flat().includes(seen.length))?.fault;
  }

  fire(fault: CompiledFault, { number }: Attempt): void {
    this.progress.find((each) => each.fault === fault)?.firedOn.add(number);
  }

  /** A scenario has not tested what it claims to unless each fault fired, on each call that it names. */
  describeUnfired(): string[] {
    return this.progress.flatMap(({ fault: { tool, args, on }, seen, firedOn }) => {
      if (on === 'every' && firedOn.size > 0) return [];
      const missed = (on === 'every' ? [1] : [on].flat()).filter((position) => !firedOn.has(seen[position - 1] ?? 0));
      const [first] = missed;
      if (first === undefined) return [];
      const which = on === 'every' ? 'every call' : numbered('call', missed);
      const pattern = print(args) === '{}' ? '' : ` with ${print(args)}`;
      const why =
        first > seen.length
          ? `the agent made ${count(seen.length, 'such call')}`
          : 'that call failed first, in the tool or by another fault';
      return [`the fault on ${which} of ${tool}${pattern} never fired: ${why}`];
    });
  }
}
