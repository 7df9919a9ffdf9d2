import { count } from '../../util/text/count';
import type { ModelRequest } from './model-request';
import { asOffered } from './protocols/offered-tools';
import type { Answer } from './protocols/protocol';
import { readWhole, refusal } from './raw-response';
import type { Outlet, Served } from './source';

// Ids differ from run to run, so that an answer which reaches the wrong run gives itself away.
let scriptsMade = 0;

export class ScriptSource {
  private readonly serial = ++scriptsMade;
  private asked = 0;
  private asides = 0;

  constructor(private readonly steps: readonly Answer[]) {}

  serve(asked: ModelRequest, outlet: Outlet): Served | Promise<Served> {
    const { protocol, body: request } = asked;
    if (protocol.isAside) return this.serveAside(asked, outlet);
    const step = this.steps[this.asked++];
    if (!step) return { response: refusal('The script has no more steps.') };
    const id = `${this.serial}_${this.asked}`;
    const calls = step.calls
      .map(({ name, args }, index) => ({ name, args, id: `call_${id}_${index + 1}` }))
      .map((call) => (protocol.name === 'responses' ? asOffered(call, request) : call));
    const answer = { ...step, calls };
    return { response: { status: 200, body: protocol.encode(answer, request, id) }, answer };
  }

  /** A script has no words for embeddings. A mock of the test's own may, and a stand-in answers otherwise. */
  private async serveAside({ protocol, body }: ModelRequest, outlet: Outlet): Promise<Served> {
    const answer = { text: '', calls: [], usage: { input: 0, output: 0 } };
    let isLeaving = false;
    const stop = () => {
      isLeaving = true;
      throw new Error('A script answers this request.');
    };
    const mocked = await outlet.send(stop).then(readWhole, (error: unknown) => {
      if (!isLeaving) throw error;
    });
    if (mocked && !isLeaving) return { response: mocked, answer };
    const id = `${this.serial}_a${++this.asides}`;
    return { response: { status: 200, body: protocol.encode(answer, body, id) }, answer };
  }

  error(agentFinished: boolean): string | undefined {
    if (this.asked === 0 && agentFinished) {
      return 'The script was never asked for an answer. Give the client `fetch: run.fetch`, or remove the script.';
    }
    if (this.asked <= this.steps.length) return undefined;
    return `The agent asked for answer ${this.steps.length + 1}, but the script has ${count(this.steps.length, 'step')}. Add a step.`;
  }
}
