import { APP, type Policy } from '../../core/world/effect';
import type { Engine } from '../../core/world/engine';
import type { Guard } from '../../core/world/guard';
import { addressOf } from '../../edge/addresses';
import { isNeedless } from '../../edge/app/build';
import type { Remote } from '../../edge/app/channel';
import type { AppFacts, KeptApp } from '../../edge/app/kept-app';
import { gate } from '../../edge/gate';
import { loadRelay } from '../../edge/relay/load';
import type { Session } from '../../edge/relay/session';
import { addDirectServer, directAddresses } from '../../edge/servers';
import type { Keeper, WayToStore } from '../../edge/stores/hosting';
import type { JsonObject } from '../../util/json/json';
import { clockShiftMs } from '../../util/scope/other-clock';
import type { SignIn } from './server-client';

/** What the test file that has started a copy leaves for the others. */
export interface AppStart {
  signIn: SignIn;
  /** The app was idle once it had started. Only then is a new process any quieter than one that is still at work. */
  rests: boolean;
  /** Where the stores are, without their variables. */
  ways: Omit<WayToStore, 'variables'>[];
  /** By store: what a store with `env` has saved, or else its data, if the app has changed that. */
  saved: Record<string, unknown>;
  changed: Record<string, JsonObject>;
}

/** One copy of an app, while this test file has it. */
export interface AppCopy {
  facts: AppFacts;
  app: Remote<KeptApp>;
  keeper: Keeper;
  /** Cleared when the app may still be doing what a run has asked of it. */
  isFit: boolean;
}

export type Attached = Awaited<ReturnType<typeof attach>>;

/** Makes the app's processes a part of the running code's world, until `detach`. */
export async function attach(copy: AppCopy, engine: Engine, ways: AppStart['ways'], stage: Policy['app']) {
  const { facts, app } = copy;
  const { token, authority, proxyPort, port } = facts;
  const [relay, shiftMs, removeServer] = [loadRelay(), clockShiftMs(), addDirectServer('0.0.0.0', port)];
  await relay.started;
  let session!: Session;
  const ports = ways.flatMap((way) => (way.port === undefined ? [] : addressOf('tcp', '127.0.0.1', way.port)));
  const terms = () => ({
    app: stage,
    relay: { port: proxyPort, token, authority, direct: [...ports, ...directAddresses()] },
    folders: ways.flatMap(({ folder }) => folder ?? []),
  });
  const guard: Guard = {
    ...engine.guard.of(),
    openRelay() {
      const opened = relay.open(engine.guard.of(), { token, child: APP, isNeedless, issue: (host) => app.issue(host) });
      ({ session } = opened);
      return Object.assign(opened, { terms });
    },
  };
  const child = gate().watchApp(guard, facts);
  return {
    child,
    session,
    shiftMs: shiftMs ?? 0,
    /** The timers that the app had before. */
    timers: await app.lead(relay.port, shiftMs),
    detach(): void {
      child.hear();
      facts.heard = child.heard;
      child.close();
      session.cut();
      removeServer();
    },
  };
}
