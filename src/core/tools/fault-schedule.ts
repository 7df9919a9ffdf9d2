import { print } from '../../util/json/print';
import { count, numbered } from '../../util/text/count';
import { isCallOf, type LoggedCall } from '../calls/logged-call';
import { hasArguments } from '../rules/conditions';
import type { CompiledFault, ToolFault, WireFault } from './faults';
import { describeRequest, fitsPattern } from './request-pattern';

/** What has become of a fault so far. */
interface Progress {
  fault: CompiledFault;
  /** The number of each call, or the request, that it applies to. */
  seen: unknown[];
  firedOn: Set<unknown>;
}

interface CountedRequest {
  method: string;
  path: string;
  operation?: string;
  isWrite: boolean;
  /** It is a read, at a method and path where writes may arrive too. */
  isAmongWrites?: boolean;
}

/** Which faults one world's calls and requests have met. */
export class FaultSchedule {
  private readonly progress: Progress[];
  private readonly requests = new Set<string>();

  constructor(faults: readonly CompiledFault[]) {
    this.progress = faults.map((fault) => ({ fault, seen: [], firedOn: new Set() }));
  }

  /** Counts a valid call, and gives the fault that is due on it. */
  dueOn(attempt: LoggedCall): ToolFault | undefined {
    return this.count(
      attempt.number,
      (fault): fault is ToolFault =>
        'tool' in fault && isCallOf(attempt, fault.tool) && hasArguments(attempt, fault.args),
    );
  }

  /** The same for a request to a service. A fault after the write counts only writes, unless it names a read. */
  dueOnRequest(store: string, request: CountedRequest): WireFault | undefined {
    this.requests.add(describeRequest(request));
    function fits({ request: pattern, operation, afterWrite }: WireFault): boolean {
      if (pattern !== undefined && !fitsPattern(pattern, request)) return false;
      if (operation !== undefined) return operation === request.operation;
      return request.isWrite || !afterWrite || (pattern !== undefined && !request.isAmongWrites);
    }
    return this.count(request, (fault): fault is WireFault => 'store' in fault && fault.store === store && fits(fault));
  }

  fire(fault: CompiledFault, on: number | object): void {
    this.progress.find((each) => each.fault === fault)?.firedOn.add(on);
  }

  /** A scenario has not tested what it claims to unless each fault fired, on each call that it names. */
  describeUnfired(): string[] {
    return this.progress.flatMap(({ fault, seen, firedOn }) => {
      const { on } = fault;
      if (on === 'every' && firedOn.size > 0) return [];
      const missed = (on === 'every' ? [1] : [on].flat()).filter((position) => !firedOn.has(seen[position - 1]));
      const [first] = missed;
      if (first === undefined) return [];
      const [noun, maker, subject, place] = wordsFor(fault);
      const which = on === 'every' ? `every ${noun}` : numbered(noun, missed);
      const why =
        first > seen.length
          ? `the ${maker} made ${count(seen.length, `such ${noun}`)}`
          : `that ${noun} failed first, in the ${place} or by another fault`;
      const others = 'store' in fault && seen.length === 0 ? [...this.requests].slice(0, 5) : [];
      const hint = others.length > 0 ? `. It sent ${others.join(', ')}` : '';
      return [`the fault on ${which} ${subject} never fired: ${why}${hint}`];
    });
  }

  private count<Kind extends CompiledFault>(one: number | object, applies: (fault: CompiledFault) => fault is Kind) {
    const concerned = this.progress.filter(({ fault }) => applies(fault));
    for (const { seen } of concerned) seen.push(one);
    const due = concerned.find(({ fault: { on }, seen }) => on === 'every' || [on].flat().includes(seen.length));
    return due?.fault as Kind | undefined;
  }
}

function wordsFor(fault: CompiledFault): [noun: string, maker: string, subject: string, place: string] {
  if ('store' in fault) {
    const named = [fault.request, fault.operation].filter((each) => each !== undefined).join(' ');
    return ['request', 'app', `${named && `of ${named} `}to ${fault.store}`, 'service'];
  }
  return ['call', 'agent', `of ${fault.tool}${print(fault.args) === '{}' ? '' : ` with ${print(fault.args)}`}`, 'tool'];
}
