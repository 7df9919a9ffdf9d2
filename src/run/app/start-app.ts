import { delimiter, join } from 'node:path';
import { seedWorld } from '../../core/state/seed-stores';
import type { Store } from '../../core/state/store';
import type { Blueprint } from '../../core/world/blueprint';
import { openStores } from '../../core/world/current-world';
import { Engine, worldInUse } from '../../core/world/engine';
import { unguarded } from '../../core/world/guard';
import { isOfBuild, QUIET_VARIABLES } from '../../edge/app/build';
import { asPlainCommands, keepingHooks } from '../../edge/app/start-script';
import { linkVariables, newLink, type Variables } from '../../edge/child/link';
import { proxyVariables } from '../../edge/child/proxy-variables';
import { gate } from '../../edge/gate';
import { readCommand } from '../../edge/hooks/read-command';
import { statsOf } from '../../edge/paths';
import { hostingOf, type WayToStore } from '../../edge/stores/hosting';
import type { JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { grouped } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { realElapsed } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import { attach, type AppCopy, type AppStart, type Attached } from './app-copy';
import { outputLines, quietMsOf } from './app-run';
import { inheritedVariables, variablesOf } from './app-variables';
import { AppWork } from './app-work';
import { runSetup } from './run-setup';
import type { CompiledServer } from './server-options';

const START_MS = 120_000;
/** An app that is still busy then is taken as it is. */
const IDLE_MS = 15_000;
/** So that a service gives a run none of the ids that it gave as the app started. */
const OTHER_SEED = 1_000_003;

/** Starts a new copy of the app on its stores, and runs `setup`. */
export async function startApp(world: Blueprint, server: CompiledServer, copy: AppCopy): Promise<AppStart> {
  const hosted = [...world.stores].flatMap(([name, { store }]) => (hostingOf(store) ? [{ name, store }] : []));
  const saved: AppStart['saved'] = {};
  let started!: Omit<AppStart, 'saved'>;
  async function setUp([first, ...rest]: typeof hosted, ways: WayToStore[]): Promise<void> {
    if (!first) {
      started = await new AppStarter(await worldAtStart(world), server, copy, ways).start();
      return;
    }
    let ofRest: unknown;
    const startRest = (way: WayToStore) =>
      setUp(rest, [...ways, way]).catch((error: unknown) => Promise.reject((ofRest = error)));
    saved[first.name] = await hostingOf(first.store)
      ?.setUp(copy.keeper, startRest)
      .catch((error: unknown) => {
        throw error === ofRest
          ? error
          : new UsageError(`The store ${print(first.name)} could not be set up: ${messageOf(error)}`);
      });
  }
  await setUp(hosted, []);
  return { ...started, saved };
}

/** The stores that are the test file's own, such as services, are opened as for a run. No rule holds yet. */
export async function worldAtStart(world: Blueprint): Promise<Blueprint> {
  const isOwn = ([, { store }]: [string, { store: Store }]) => !hostingOf(store);
  const bare = { ...world, rules: [], invariants: [], seed: world.seed + OTHER_SEED };
  const seeded = await seedWorld({ ...bare, stores: new Map([...world.stores].filter(isOwn)) }, undefined);
  return { ...seeded, stores: new Map([...world.stores, ...seeded.stores]) };
}

class AppStarter {
  private readonly engine: Engine;
  private readonly refusals: string[] = [];
  private readonly ended = new AbortController();
  private timers: AppWork['timers'] = [];

  constructor(
    world: Blueprint,
    private readonly server: CompiledServer,
    private readonly copy: AppCopy,
    private readonly ways: readonly WayToStore[],
  ) {
    const paths = [...world.allowed.paths, ...ways.flatMap(({ folder }) => folder ?? [])];
    this.engine = new Engine({ ...world, allowed: { ...world.allowed, paths } });
    this.engine.scope.on('failure', ({ failure }) => 'message' in failure && this.refusals.push(failure.message));
    for (const each of [...variablesOf(server), ...ways.map(({ variables }) => variables)])
      this.engine.secrets.addVariables(each);
  }

  async start(): Promise<Omit<AppStart, 'saved'>> {
    const { engine, server, copy } = this;
    const ways = this.ways.map(({ variables: _, ...way }) => way);
    await worldInUse.run(engine, () => openStores(engine));
    const attached = await engine.within(() => attach(copy, engine, ways, 'starting'));
    try {
      const started = await Promise.race([this.run(attached), this.watch(attached)]);
      await engine.settle();
      const { state, blueprint } = engine;
      const changed = [...blueprint.stores.keys()].flatMap((name) =>
        state[name] === blueprint.start[name] ? [] : [[name, state[name]]],
      );
      if (this.refusals.length > 0) throw new Error();
      return {
        ...started,
        ways,
        changed: Object.fromEntries(changed) as Record<string, JsonObject>,
      };
    } catch (error) {
      attached.child.hear();
      const causes = this.refusals.length > 0 ? this.refusals : [messageOf(error)];
      const head = `The server ${print(server.command)} could not be started.`;
      const output = this.refusals.length > 0 ? [] : outputLines((await copy.app.output()).lines);
      throw new UsageError(engine.secrets.redactMessages([head, ...causes, ...output].join('\n')));
    } finally {
      this.ended.abort();
      attached.detach();
      engine.close('the app had started');
      await engine.released;
    }
  }

  /** Rejects at the first refusal, or when the time is up. */
  private async watch({ child }: Attached): Promise<never> {
    const { startTimeoutMs = START_MS } = this.server;
    for (const deadline = realElapsed() + startTimeoutMs; realElapsed() < deadline; await sleep(50)) {
      if (!this.ended.signal.aborted) child.hear();
      if (this.ended.signal.aborted || this.refusals.length > 0) throw new Error();
    }
    const { progress } = await this.copy.app.output();
    throw new Error(
      `It was not ready after ${grouped(startTimeoutMs)} ms. ${progress}\nIf it needs longer, raise "startTimeoutMs".`,
    );
  }

  private async run(attached: Attached): Promise<Pick<AppStart, 'signIn' | 'rests'>> {
    const { engine, server, copy, ended } = this;
    const { cwd, ready, command } = server;
    if (!statsOf(cwd))
      throw new Error(`There is no folder at ${cwd}. A relative "cwd" starts where the test runner was started.`);
    const env = this.variables(attached);
    await copy.app.launch(
      keepingHooks(command),
      { cwd, env },
      { port: copy.facts.port, ready, allowed: engine.blueprint.allowed.commands },
    );
    let rests = await this.untilIdle(attached);
    const signIn = await runSetup(server, copy.facts.port, engine, ended.signal);
    if (server.setup) rests = await this.untilIdle(attached);
    // What is due within a minute, such as a mail that follows a sign-up, would otherwise be blamed on a run.
    if (rests) await this.untilIdle(attached, true);
    await gate().settleChildren(engine.guard);
    return { signIn, rests };
  }

  /** The command is held to the policy as a child's is, but for the build's own programs. */
  private variables({ child }: Attached): Variables {
    const { server, copy, ways, engine } = this;
    const { port, folder } = copy.facts;
    const own = Object.entries(server.env ?? {}).map(([name, value]) => [
      name,
      value?.replace(/\$PORT\b|\$\{PORT\}/g, `${port}`),
    ]);
    const env = Object.assign(
      inheritedVariables(),
      QUIET_VARIABLES,
      Object.fromEntries(own),
      ...ways.map(({ variables }) => variables),
    ) as Variables;
    // As in a script of package.json.
    env.PATH = [join(server.cwd, 'node_modules', '.bin'), env.PATH].join(delimiter);
    env.PORT = `${port}`;
    const { policy } = child;
    const { unwatched } = readCommand(
      asPlainCommands({ file: '/bin/sh', args: ['-c', server.command], cwd: server.cwd, env }),
      policy,
    );
    const others = unwatched.filter((effect) => !isOfBuild(effect, 'starting'));
    const missing = others.find(
      (each) => 'path' in each && !each.path && !policy?.commands.includes(each.names[0] ?? ''),
    );
    if (missing)
      throw new Error(
        `There is no program ${print(missing.names[0])} on PATH. Correct "command", or install it. If the command itself makes it or changes PATH, name it in allowCommands.`,
      );
    gate().checkAll(others, engine.guard.of());
    const proxy = unwatched.length > 0 && unguarded(() => proxyVariables(folder, policy?.relay));
    return { ...env, ...linkVariables(newLink(folder, policy), env), ...proxy };
  }

  private async untilIdle(attached: Attached, isLate?: true): Promise<boolean> {
    const { copy, engine, ended } = this;
    const [work, deadline] = [new AppWork(copy, attached, quietMsOf(engine), this.timers), realElapsed() + IDLE_MS];
    const isIdle = await work.finish({
      isLate,
      isOver: () => ended.signal.aborted || realElapsed() > deadline,
      hasWritten: async () => false,
    });
    if (work.ending !== undefined) throw new Error(`It ${work.ending} just after it was up.`);
    this.timers = work.timers;
    return isIdle;
  }
}
