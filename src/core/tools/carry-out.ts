import type { Json, JsonObject } from '../../util/json/json';
import type { ValidArguments } from '../calls/call-events';
import type { OpenDraft } from '../state/memory-state';
import type { WorldData } from '../state/world-data';
import type { Blueprint } from '../world/blueprint';
import type { Patch } from '../world/types';
import type { CompiledTool } from './compile-tools';
import { IdSource } from './id-source';
import { resultAsJson, type OwnCall } from './own-tool';
import { runTool } from './run-tool';
import type { ToolContext } from './tool-types';

/** `returned` is a real tool's result itself, which its caller is to get. */
export type Outcome = { result: Json | undefined; returned?: unknown } | { thrown: unknown };

interface ToolCall {
  number: number;
  tool: CompiledTool;
  valid: ValidArguments;
  own: OwnCall | undefined;
}

/** What is used here of the world's engine. */
interface Engine {
  readonly blueprint: Blueprint;
  readonly data: WorldData;
  readonly fail: (message: string) => void;
  noteWrite(writers: readonly number[], before: JsonObject, patches: Patch[]): void;
}

/** Runs tools' code, and gives it the world's `state`. */
export class CarryOut {
  private readonly ids: IdSource;
  private inProgress = 0;
  /** Real calls that overlap see each other's writes, so they have one draft, until the last that has used it ends. */
  private shared: { draft: OpenDraft; writers: Set<number>; users: Set<number> } | undefined;

  constructor(private readonly engine: Engine) {
    this.ids = new IdSource(engine.blueprint.seed);
  }

  async call(call: ToolCall): Promise<Outcome> {
    const { data, blueprint } = this.engine;
    const aids = { now: new Date(blueprint.now), newId: this.ids.newId };
    if (blueprint.stores.size > 0) await data.lead(true);
    const before = data.state;
    this.inProgress++;
    const isFake = (call.tool.own?.mode ?? 'fake') === 'fake';
    const outcome = await (isFake ? this.fake(call, aids) : this.real(call, aids)).catch((thrown: unknown) => ({
      thrown,
    }));
    this.ids.endCall(--this.inProgress > 0 || !('thrown' in outcome) || data.state !== before);
    return outcome;
  }

  /** If a fake throws, its writes are dropped. */
  private async fake({ number, tool, valid }: ToolCall, aids: Omit<ToolContext<unknown>, 'state'>): Promise<Outcome> {
    const { result, patches } = await this.engine.data.memory.around({
      tool,
      args: valid.asJson,
      run: (stateFor) => runTool(tool, (context) => tool.run(valid.args, context), aids, stateFor, this.engine.fail),
    });
    this.commit(tool, [number], patches);
    return { result };
  }

  /** What a real tool wrote by way of `current` stands even if it throws, as it would in a real service. */
  private async real({ number, tool, valid, own }: ToolCall, aids: Omit<ToolContext<unknown>, 'state'>) {
    const stateFor = () => {
      this.shared ??= { draft: this.engine.data.memory.openDraft(), writers: new Set(), users: new Set() };
      this.shared.writers.add(number);
      this.shared.users.add(number);
      return this.shared.draft.stateFor(valid.asJson);
    };
    const detach = (value: unknown) => (this.shared?.users.has(number) ? this.shared.draft.detach(value) : value);
    try {
      const perform = (context: ToolContext<unknown>) => (own ? own.perform() : tool.run(valid.args, context));
      const returned = detach(await runTool(tool, perform, aids, stateFor, this.engine.fail));
      return { result: resultAsJson(tool.own?.logged ? tool.own.logged(returned) : returned), returned };
    } catch (thrown) {
      return { thrown: detach(thrown) };
    } finally {
      const { shared } = this;
      if (shared?.users.delete(number) && shared.users.size === 0) {
        this.shared = undefined;
        this.commit(tool, [...shared.writers], shared.draft.finish(tool.name).patches);
      }
    }
  }

  private commit(tool: CompiledTool, writers: readonly number[], patches: Patch[]): void {
    const { data } = this.engine;
    const before = data.state;
    if (data.takeMemory(tool.name)) this.engine.noteWrite(writers, before, patches);
  }
}
