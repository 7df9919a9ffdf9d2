import type { GuardedWorld, WorldGuard } from '../core/world/guarded-world';
import { tmpdir } from 'node:os';
import { sep } from 'node:path';
import type { Effect, Policy, ReadOnlyReason, Refusal, SilentChild } from '../core/world/effect';
import { explain } from './explain';
import { gate } from './gate';
import { guards, type Guard } from '../core/world/guard';
import { loadRelay } from './relay/load';
import { serverAddresses } from './servers';
import { credentialsInHead } from '../util/text/credentials';
import { oneLine } from '../util/text/one-line';
import { userPlace } from '../util/text/stack';
import type { LoggedCall } from '../core/calls/logged-call';
import type { Blueprint } from '../core/world/blueprint';
import { refusal as refusalError } from '../core/world/refusal';
import { databaseOf } from '../core/state/store';

// Taken at load, since a test may mock the module or set the variable afterwards.
const TEMP = tmpdir();
/** An app that retries a refused effect for ever must not fill the report. */
const MAX_REPORTED = 20;

const SERVER_MISSED =
  'Check that its "env" is the variable that the app reads, and that no .env file or settings module overrides it.';

export class GateGuard implements WorldGuard {
  screen?: (effect: Effect) => void;
  earlyTimer: WorldGuard['earlyTimer'] = undefined;
  hasUsedDeclared = false;
  private readonly since = gate().systemTime() + 1;
  private readonly reported = new Set<string>();
  /** A world that a run makes may write no more than that run. */
  private readonly outer = guards().get();

  constructor(private readonly engine: GuardedWorld<Blueprint>) {
    engine.onClose(() => gate().settleChildren(this));
    engine.scope.on('failure', () => gate().refreshChildren());
  }

  of(call?: LoggedCall, calls?: readonly LoggedCall[]): Guard {
    const hosts = (call && this.engine.blueprint.tools.get(call.name)?.own?.allowHosts) ?? [];
    const blamed = () => calls ?? (call ? [call] : this.engine.callsInProgress());
    return {
      world: this,
      policy: (effect) => this.policy(hosts, effect),
      screen: (effect) => this.screen?.(effect),
      refuse: (refusal) => this.refuse(refusal, blamed()),
      passed: (effect, isDeclared) => this.passed(effect, isDeclared, call),
      // A child's reports are read later, when other calls may be in progress.
      forChild: () => this.of(call, blamed()),
      openRelay: () => loadRelay().open(this.of(call)),
    };
  }

  policy(hosts: readonly string[], effect?: Effect): Policy {
    const { blueprint, data } = this.engine;
    const readOnly = () => this.whyReadOnly();
    return {
      ...blueprint.allowed,
      hosts: [...blueprint.allowed.hosts, ...hosts],
      folders: data.folders,
      // Beside a PostgreSQL store, what the app wrote to a PostgreSQL of the test file's would pass unseen.
      servers: effect?.kind === 'network' && effect.isPostgres && this.database('PostgreSQL') ? [] : serverAddresses(),
      since: this.since,
      temp: TEMP,
      // On demand, since it asks the author's rules.
      get readOnly() {
        return readOnly();
      },
    };
  }

  database(kind: string): ReturnType<typeof databaseOf> {
    return [...this.engine.blueprint.stores.values()]
      .map(({ store }) => databaseOf(store))
      .find((each) => each?.kind === kind);
  }

  private whyReadOnly(): ReadOnlyReason | undefined {
    if (this.engine.blueprint.isInvented) return 'invented';
    if (this.engine.hasBrokenRule()) return 'broken';
    return this.earlyTimer ? 'early' : this.outer?.policy()?.readOnly;
  }

  private passed(effect: Effect, isDeclared: boolean, call: LoggedCall | undefined): void {
    if (effect.kind === 'file') return;
    if (call) this.engine.noteSent({ calls: [call.number] });
    for (const value of credentialsInHead((effect.kind === 'network' && effect.head) || ''))
      this.engine.secrets.add(value);
    this.hasUsedDeclared ||= isDeclared;
  }

  private refuse(refusal: Refusal | SilentChild, calls: readonly LoggedCall[]): Error {
    const { engine, reported, earlyTimer } = this;
    const isEarly = 'effect' in refusal && refusal.reason === 'early';
    const names = [...new Set(calls.map(({ name }) => oneLine(name, 60)))];
    const isOwnThread = 'effect' in refusal && !refusal.child;
    const lines = [
      explain(refusal, earlyTimer?.describe() ?? (names.length > 0 ? `the tool ${names.join(' or ')}` : 'the app')),
      ...('effect' in refusal && refusal.reason === 'undeclared' ? this.likelyCauses(refusal.effect) : []),
    ];
    const message = lines.join('\n');
    if (isEarly) {
      if (earlyTimer?.isRoutine === false)
        engine.scope.emit({ kind: 'failure', failure: { kind: 'late-write', message } });
    } else if (!reported.has(message) && reported.size < MAX_REPORTED) {
      reported.add(message);
      const own = isOwnThread && userPlace(new Error());
      const place = own
        ? `${own.file}:${own.line}`
        : 'effect' in refusal && refusal.place?.replace(process.cwd() + sep, '');
      const located = place ? `${message}\n(${place})` : message;
      engine.scope.emit({
        kind: 'failure',
        failure: { kind: 'refused', message: located, calls: calls.map(({ number }) => number) },
      });
    }
    // With no code, postgres.js takes it for a lost connection, and tries again for half a minute.
    return Object.assign(refusalError(lines.join(' ').replaceAll('\n', ' ')), { code: 'EACCES' });
  }

  /** Beside a database store, another database is likely to be the developer's own. */
  private likelyCauses(effect: Effect): string[] {
    // A connection is refused before it can say what it speaks.
    const mayBePostgres = effect.kind === 'network' && !effect.method && !/:(80|443|3306|6379|27017)$/.test(effect.url);
    const kind = effect.kind === 'file' && effect.isSqlite ? 'SQLite' : mayBePostgres && 'PostgreSQL';
    const found = kind && this.database(kind);
    const why = this.engine.blueprint.server ? SERVER_MISSED : found && found.whyOther;
    return found ? [`The app may have missed the world's ${found.kind} store. ${why}`] : [];
  }
}
