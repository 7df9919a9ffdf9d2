import type { Json } from '../../util/json/json';
import { contextVariable } from '../../util/scope/context';
import { nextTurn } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import { isRunFolder, replaceWords } from '../../util/text/words';
import type { LoggedCall } from '../world/attempt';
import type { Blueprint } from '../world/blueprint';
import { openStores } from '../world/current-world';
import { Engine, worldInUse } from '../world/engine';
import { answerWords, writtenWords } from './origins';

/** As no part of the run, whose recording must not be asked, and whose log must not hear of it. */
export function apart<T>(work: () => T): T {
  const names = ['run', 'route', 'tool calls', 'tool contexts', 'guard', 'way into run'] as const;
  return names.reduce((inner, name) => () => contextVariable(name).run(undefined, inner), work)();
}

/** A fresh world, in which a run's calls are made again. Nothing that they send leaves the process. */
export class Twin {
  /** All that its calls have answered or written. */
  readonly words = new Set<string>();
  private readonly answered = new Set<string>();
  /** Its own word for each that the run's code made. */
  private readonly renamed = new Map<string, string>();
  private readonly engine: Engine;
  private opened: Promise<void> | undefined;
  private appContext: unknown;
  private hasGoneAstray = false;

  constructor(blueprint: Blueprint) {
    const faults = blueprint.faults.map((fault) => ({ ...fault, stallMs: 0 }));
    const appContextOf = () => this.appContext;
    this.engine = new Engine({ ...blueprint, rules: [], invariants: [], faults, appContextOf, isInvented: true });
    this.engine.guard.screen = ({ kind }) => {
      if (kind === 'network') throw this.refuse();
    };
    this.engine.forward = () => Promise.reject(this.refuse());
    this.engine.scope.on('failure', () => (this.hasGoneAstray = true));
  }

  /**
   * `undefined` if the call ends otherwise than it did in the run. `firstAnswered` are the words that the run's code first
   * answered with in that call.
   */
  async repeat(call: LoggedCall, firstAnswered: readonly string[]): Promise<LoggedCall | undefined> {
    const { engine } = this;
    this.appContext = call.appContext;
    const made = await apart(async () => {
      await (this.opened ??= worldInUse.run(engine, () => openStores(engine)));
      return engine.submit(call.name, this.withOwnWords(call.args));
    }).catch(() => undefined);
    // As in a run, a tool may write just after it has answered.
    await nextTurn();
    if (this.hasGoneAstray || made?.record.status !== call.record.status) return undefined;

    const answer = [...new Set(answerWords(made.record))];
    const [same, own] = [new Set(answerWords(call.record)), new Set(answer)];
    const ours = answer.filter((word) => !this.answered.has(word) && !same.has(word));
    const theirs = firstAnswered.filter((word) => !own.has(word));
    if (ours.length === theirs.length) theirs.forEach((word, at) => this.renamed.set(word, ours[at] ?? word));
    for (const word of answer) this.answered.add(word);
    for (const word of [...answer, ...writtenWords(made.record)]) this.words.add(word);
    return engine.log.at(-1);
  }

  close(): Promise<unknown[]> | undefined {
    this.engine.close('its calls had been repeated');
    return this.engine.released;
  }

  private refuse(): Error {
    this.hasGoneAstray = true;
    return new UsageError('A call that is only being repeated may send nothing.');
  }

  private withOwnWords(args: Json): string {
    const text = typeof args === 'string' ? args : JSON.stringify(args);
    return replaceWords(
      text,
      (word) => this.renamed.get(word) ?? (isRunFolder(word) ? ownFolder(this.engine, word) : word),
    );
  }
}

/** For the path of another run's folder, this world's, as it stands in JSON text. It can be told if there is only one. */
export function ownFolder({ blueprint, data }: Engine, path: string): string {
  const paths = [...blueprint.stores.values()].flatMap(
    ({ store }) => (data.copyOf(store) as { path?: string }).path ?? [],
  );
  return paths.length === 1 ? JSON.stringify(paths[0]).slice(1, -1) : path;
}
