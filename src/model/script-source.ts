import { count } from '../text/count';
import type { ModelRequest } from './model-request';
import type { Answer } from './protocols/protocol';
import { refusal } from './raw-response';
import type { Served } from './source';

// Ids differ from run to run, so that an answer which reaches the wrong run gives itself away.
let scriptsMade = 0;

export class ScriptSource {
  private readonly serial = ++scriptsMade;
  private asked = 0;

  constructor(private readonly steps: readonly Answer[]) {}

  serve({ protocol, body: request }: ModelRequest): Served {
    const step = this.steps[this.asked++];
    if (!step) return { response: refusal('The script has no more steps.') };
    const id = `${this.serial}_${this.asked}`;
    const answer = {
      ...step,
      calls: step.calls.map(({ name, args }, index) => ({ name, args, id: `call_${id}_${index + 1}` })),
    };
    return { response: { status: 200, body: protocol.encode(answer, request, id) }, answer };
  }

  error(agentFinished: boolean): string | undefined {
    if (this.asked === 0 && agentFinished) {
      return 'The script was never asked for an answer. Give the client `fetch: run.fetch`, or remove the script.';
    }
    if (this.asked <= this.steps.length) return undefined;
    return `The agent asked for answer ${this.steps.length + 1}, but the script has ${count(this.steps.length, 'step')}. Add a step.`;
  }
}
