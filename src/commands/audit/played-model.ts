import { toolContexts } from '../../core/tools/run-tool';
import type { ModelRequest } from '../../edge/model/model-request';
import type { Answer } from '../../edge/model/protocols/protocol';
import { refusal } from '../../edge/model/raw-response';
import { ScriptSource } from '../../edge/model/script-source';
import type { Outlet, Served, Source } from '../../edge/model/source';
import type { RunRecord } from '../../run/record/record';
import type { Json } from '../../util/json/json';

/** A call for a stand-in agent to make, in the user's `turn`, counted from 0. */
export interface Move {
  name: string;
  args: Json;
  turn: number;
  /** The call is asked for and held back, as `expect.blocked` wants. */
  blocked?: boolean;
  /** What the agent was answered. Real code may now answer with other ids, which later calls must then use. */
  result?: Json;
  /** The same for the calls that one response of the model asked for. */
  response?: number;
}

type Exchange = RunRecord['traffic'][number];

/** An audit asks no model. A stand-in answers from what the agent's model said in the passing run. */
abstract class StandInModel implements Source {
  readonly offline = true;
  protected readonly said: Exchange[];
  private lack: string | undefined;

  constructor(protected readonly original: RunRecord | undefined) {
    this.said = (original?.traffic ?? []).filter(({ speaker, error }) => speaker === 'agent' && error === undefined);
  }

  /** A script for this one request, or why there is none. */
  protected abstract scriptFor(request: ModelRequest): Answer[] | string;

  serve(request: ModelRequest, outlet: Outlet): Served | Promise<Served> {
    const script = this.scriptFor(request);
    if (typeof script !== 'string') return new ScriptSource(script).serve(request, outlet);
    this.lack ??= script;
    return { response: refusal(this.lack) };
  }

  noteUnserved(reason: string): void {
    this.lack ??= reason;
  }

  error(): string | undefined {
    return this.lack;
  }
}

/** Gives a tool that asks a model what it was answered in the passing run. */
export class ToolAnswers extends StandInModel {
  protected scriptFor({ protocol, body }: ModelRequest): Answer[] | string {
    const tool = toolContexts.get()?.[0]?.[0].name;
    if (tool === undefined) return 'Its body asks a model, which an audit does not do.';
    // The first request after a call has arrived is that call's own, if it makes one.
    const during = this.said.filter(
      ({ api, callsBefore }) => api === protocol.name && this.original?.calls[callsBefore - 1]?.name === tool,
    );
    const question = protocol.messagesIn(body).at(-1)?.text;
    // A mutant's call asks another question, which no model has answered.
    const found =
      during.find(({ sent }) => sent.at(-1)?.text === question) ??
      during.find(({ sent }) => sent.at(-1)?.role !== 'tool');
    if (found) return [{ text: found.text, calls: found.calls, usage: found.usage }];
    // Embeddings are not kept, and a script's stand-in answers for them.
    return protocol.isAside ? [] : `The tool ${tool} asks a model, and the passing run has no answer for it.`;
  }
}

/** Plays the model of an app that alone can call its tools: asks for the moves, and says what the model said. */
export class PlayedModel extends StandInModel {
  private readonly unsaid = this.said.filter(({ calls }) => calls.length === 0);
  private left: Move[] = [];
  private argsOf: (move: Move) => string = () => '';
  private offered: string[] = [];
  private reply = '';

  beginTurn(moves: readonly Move[], argsOf: (move: Move) => string, reply: string): void {
    Object.assign(this, { left: [...moves], argsOf, reply });
  }

  protected scriptFor({ protocol, body }: ModelRequest): Answer[] {
    if (protocol.isAside) return [];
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
    // An app may store what the model says beside its calls.
    const text = this.original?.traffic[first?.response ?? -1]?.text ?? '';
    if (together.length > 0)
      return [{ text, calls: together.map((move) => ({ name: move.name, args: this.argsOf(move) })) }];

    // The app may ask for more than its reply, such as a title. A mutant's call leads to a question that no model has answered.
    const question = protocol.messagesIn(body).at(-1);
    const isAlike = ({ sent }: Exchange) => offered.length === 0 && sent.at(-1)?.role === question?.role;
    const found = this.unsaid.find(({ sent }) => sent.at(-1)?.text === question?.text) ?? this.unsaid.find(isAlike);
    if (found) this.unsaid.splice(this.unsaid.indexOf(found), 1);
    return [{ text: found?.text ?? this.reply, calls: [] }];
  }
}
