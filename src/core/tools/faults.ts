import { checkOptions, kinds, wholeNumber, type OptionKind } from '../../util/json/check-options';
import { copyJson } from '../../util/json/copy-json';
import { isList, isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { checkArgumentPattern } from '../rules/argument-pattern';
import { hostsOf, type StoreTable } from '../state/store';
import { toolNamed, type ToolTable } from './compile-tools';
import { REQUEST_PATTERN } from './request-pattern';
import type { AnyTools, ValidArgsOf } from './tool-types';
import type { Like } from '../world/types';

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

/** Makes chosen requests to a service fail. */
export interface ServiceFault extends Omit<FaultOptions, 'error'> {
  /** The service's name in the world's `stores`. */
  store: string;
  /** Such as `'POST /refunds'`. A `*` stands for one step of the path. */
  request?: string;
  /** The request's `operation`, as `sent` would have it, such as `'DeleteItem'`. */
  operation?: string;
  /** What the service answers. With none, the connection is lost. */
  status?: number;
}

export type WireFault = ServiceFault & Required<Omit<FaultOptions, 'error'>>;
export type CompiledFault = ToolFault | WireFault;

export type ToolFault = Required<FaultOptions> & {
  tool: string;
  args: unknown;
  /** For a probe of an observed call: it succeeds, and the model is told this after its result. */
  plant?: string;
};

export const UNAVAILABLE = 'The service is unavailable.';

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

const WIRE_OPTIONS: Record<keyof ServiceFault, OptionKind> = {
  store: kinds.text,
  request: REQUEST_PATTERN,
  operation: kinds.text,
  on: OPTIONS.on,
  afterWrite: kinds.flag,
  stallMs: OPTIONS.stallMs,
  status: wholeNumber(400, 599),
};

export function compileFaults(
  owner: string,
  faults: readonly unknown[],
  { tools, stores }: { tools: ToolTable; stores: StoreTable },
): CompiledFault[] {
  return faults.map((given, index) => {
    const place = `${owner}, faults[${index}]`;
    if (isRecord(given) && 'store' in given) return compileWireFault(place, given, stores);
    checkOptions(place, given, OPTIONS, ['tool']);
    const { tool, args = {}, on = 1, afterWrite = false, stallMs = 0, error } = given as Fault;
    const pattern = copyJson(args, { subject: `${place}: "args"`, dialect: 'expected' });
    // A value that no call has leaves the fault unfired, which fails the run.
    checkArgumentPattern(place, pattern, [toolNamed(place, tool, tools)]);
    if (tools.get(tool)?.own?.isRemote)
      throw new UsageError(`${place}: ${tool} is only observed, so it cannot be made to fail.`);
    if (!tools.has(tool) && (!afterWrite || stallMs > 0))
      throw new UsageError(
        `${place}: the app runs ${tool} by itself, so only its reply can be lost, and at once. Write afterWrite: true with no "stallMs", or put the fault on a service.`,
      );
    const usual = afterWrite || stallMs > 0 ? 'The request timed out.' : UNAVAILABLE;
    return { tool, args: pattern, on, afterWrite, stallMs, error: error ?? usual };
  });
}

function compileWireFault(place: string, given: unknown, stores: StoreTable): WireFault {
  checkOptions(place, given, WIRE_OPTIONS, ['store']);
  const { on = 1, afterWrite = false, stallMs = 0, ...rest } = given as ServiceFault;
  const names = [...stores].flatMap(([name, { store }]) => (hostsOf(store) ? name : []));
  if (!names.includes(rest.store)) {
    const hint = names.length > 0 ? suggest(rest.store, names) : 'Add a serviceStore() to its "stores".';
    throw new UsageError(`${place}: the world has no service named ${print(rest.store)}. ${hint}`);
  }
  return { ...rest, on, afterWrite, stallMs };
}
