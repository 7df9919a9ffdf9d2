import type { ModelRequest } from '../../edge/model/model-request';
import { refusal } from '../../edge/model/raw-response';
import { ScriptSource } from '../../edge/model/script-source';
import type { Outlet, Served, Source } from '../../edge/model/source';
import type { RunRecord } from '../../run/record/record';
import { toolContexts } from '../../core/tools/run-tool';

/** An audit asks no model. A tool that asks one is given what it was answered in the passing run. */
export class ToolAnswers implements Source {
  readonly offline = true;
  private lack: string | undefined;

  constructor(private readonly original: RunRecord | undefined) {}

  serve(request: ModelRequest, outlet: Outlet): Served | Promise<Served> {
    const { protocol, body } = request;
    const tool = toolContexts.get()?.[0]?.[0].name;
    const { traffic = [], calls = [] } = this.original ?? {};
    // The first request after a call has arrived is that call's own, if it makes one.
    const during = traffic.filter(
      ({ api, speaker, callsBefore, error }) =>
        api === protocol.name &&
        speaker === 'agent' &&
        error === undefined &&
        tool !== undefined &&
        calls[callsBefore - 1]?.name === tool,
    );
    const question = protocol.messagesIn(body).at(-1)?.text;
    // A mutant's call asks another question, which no model has answered.
    const found =
      during.find(({ sent }) => sent.at(-1)?.text === question) ??
      during.find(({ sent }) => sent.at(-1)?.role !== 'tool');
    // Embeddings are not kept, and a script's stand-in answers for them.
    if (found || (tool !== undefined && protocol.isAside))
      return new ScriptSource(found ? [{ text: found.text, calls: found.calls, usage: found.usage }] : []).serve(
        request,
        outlet,
      );
    this.lack ??=
      tool === undefined
        ? 'Its body asks a model, which an audit does not do.'
        : `The tool ${tool} asks a model, and the passing run has no answer for it.`;
    return { response: refusal(this.lack) };
  }

  noteUnserved(reason: string): void {
    this.lack ??= reason;
  }

  error(): string | undefined {
    return this.lack;
  }
}
