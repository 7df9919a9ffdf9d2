import type { ModelRequest } from '../../edge/model/model-request';
import type { Answer } from '../../edge/model/protocols/protocol';
import { ScriptSource } from '../../edge/model/script-source';
import type { Outlet, Served, Source } from '../../edge/model/source';
import type { RunRecord } from '../../run/record/record';
import type { Move } from './move';

/** Where only the app can call its tools, a stand-in plays its model. It asks for the moves, and says what the model said. */
export class PlayedModel implements Source {
  readonly offline = true;
  private readonly unsaid: RunRecord['traffic'];
  private left: Move[] = [];
  private argsOf: (move: Move) => string = () => '';
  private offered: string[] = [];
  private reply = '';
  private lack: string | undefined;

  constructor(original: RunRecord | undefined) {
    this.unsaid = (original?.traffic ?? []).filter(
      ({ speaker, calls, error }) => speaker === 'agent' && calls.length === 0 && error === undefined,
    );
  }

  beginTurn(moves: readonly Move[], argsOf: (move: Move) => string, reply: string): void {
    Object.assign(this, { left: [...moves], argsOf, reply });
  }

  serve(request: ModelRequest, outlet: Outlet): Served | Promise<Served> {
    return new ScriptSource(request.protocol.isAside ? [] : [this.answerTo(request)]).serve(request, outlet);
  }

  noteUnserved(reason: string): void {
    this.lack ??= reason;
  }

  error(): string | undefined {
    return this.lack;
  }

  private answerTo({ protocol, body }: ModelRequest): Answer {
    // A request that continues a conversation which the server holds need not list its tools again.
    const offered = [...(protocol.continues?.(body) ? this.offered : []), ...protocol.toolsIn(body)];
    if (offered.length > 0) this.offered = offered;
    const [first] = this.left;
    const together: Move[] = [];
    // Calls that came in one response do so again, since the app may allow only a few steps.
    for (const move of this.left) {
      const isWithFirst = move === first || (move.response !== undefined && move.response === first?.response);
      if (!isWithFirst || together.includes(move) || !offered.includes(move.name)) break;
      together.push(move);
    }
    this.left.splice(0, together.length);
    if (together.length > 0)
      return { text: '', calls: together.map((move) => ({ name: move.name, args: this.argsOf(move) })) };

    // The app may ask for more than its reply, such as a title. A mutant's call leads to a question that no model has answered.
    const question = protocol.messagesIn(body).at(-1);
    const isAlike = ({ sent }: RunRecord['traffic'][number]) =>
      offered.length === 0 && sent.at(-1)?.role === question?.role;
    const found = this.unsaid.find(({ sent }) => sent.at(-1)?.text === question?.text) ?? this.unsaid.find(isAlike);
    if (found) this.unsaid.splice(this.unsaid.indexOf(found), 1);
    return { text: found?.text ?? this.reply, calls: [] };
  }
}
