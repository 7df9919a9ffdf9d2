import type { Json } from '../../util/json/json';
import { contextVariable } from '../../util/scope/context';
import { nextTurn } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import { differingWords, isRunFolder, replaceWords } from '../../util/text/words';
import type { LoggedCall } from '../calls/logged-call';
import type { Blueprint } from '../world/blueprint';
import { openStores } from '../world/current-world';
import { Engine, worldInUse } from '../world/engine';
import type { Call } from '../world/types';
import { outputWords } from './generated-values';

/** Runs `work` as no part of the current run, whose recording must not answer it and whose log must not list it. */
export function outsideRun<T>(work: () => T): T {
  const names = ['run', 'route', 'tool calls', 'tool contexts', 'guard', 'way into run'] as const;
  return names.reduce((inner, name) => () => contextVariable(name).run(undefined, inner), work)();
}

/** Another run's arguments as JSON text, with this world's ids and folder. The folder is known if there is only one. */
export function withOwnValues(args: Json, renamed: ReadonlyMap<string, string>, { blueprint, data }: Engine): string {
  function ownFolder(path: string): string {
    const paths = [...blueprint.stores.values()].flatMap(
      ({ store }) => (data.copyOf(store) as { path?: string }).path ?? [],
    );
    return paths.length === 1 ? JSON.stringify(paths[0]).slice(1, -1) : path;
  }
  return replaceWords(
    JSON.stringify(args),
    (word) => renamed.get(word) ?? (isRunFolder(word) ? ownFolder(word) : word),
  );
}

/** A fresh world, in which a run's calls are made again. Nothing that they send leaves the process. */
export class RepeatWorld {
  /** The repeated calls, by their numbers in the run. */
  readonly calls = new Map<number, LoggedCall>();
  /** All words that the repeated calls have answered or written. */
  readonly words = new Set<string>();
  /** This world's word for each that the run's code answered with. */
  private readonly renamed = new Map<string, string>();
  private readonly engine: Engine;
  private opened: Promise<void> | undefined;
  private appContext: unknown;
  private hasFailed = false;

  constructor(blueprint: Blueprint) {
    const faults = blueprint.faults.map((fault) => ({ ...fault, stallMs: 0 }));
    const appContextOf = (tool: string) => this.appContext ?? blueprint.appContextOf?.(tool);
    this.engine = new Engine({ ...blueprint, rules: [], invariants: [], faults, appContextOf, isInvented: true });
    this.engine.guard.screen = ({ kind }) => {
      if (kind === 'network') throw this.refuse();
    };
    this.engine.forward = () => Promise.reject(this.refuse());
    this.engine.scope.on('failure', () => (this.hasFailed = true));
  }

  /** Resolves to whether the call ended as it did in the run. */
  async repeat({ number, name, args, record, appContext }: LoggedCall): Promise<boolean> {
    const { engine } = this;
    this.appContext = appContext;
    await outsideRun(async () => {
      await (this.opened ??= worldInUse.run(engine, () => openStores(engine)));
      await engine.submit(name, withOwnValues(args, this.renamed, engine));
    }).catch(() => (this.hasFailed = true));
    // As in a run, a tool may write just after it has answered.
    await nextTurn();
    const again = engine.evidence.calls.at(-1);
    if (this.hasFailed || again?.record.status !== record.status) return false;
    this.calls.set(number, again);
    for (const word of outputWords(again.record)) this.words.add(word);
    // The results are compared as text too, since an id may be a key.
    const formsOf = ({ result = null }: Call) => [result, JSON.stringify(result)];
    for (const [theirs, ours] of differingWords(formsOf(record), formsOf(again.record)))
      if (!this.words.has(theirs) && !this.renamed.has(theirs)) this.renamed.set(theirs, ours);
    return true;
  }

  async close(): Promise<unknown[]> {
    this.engine.close('its calls had been repeated');
    return (await this.engine.released) ?? [];
  }

  private refuse(): Error {
    this.hasFailed = true;
    return new UsageError('A call that is only being repeated may send nothing.');
  }
}
