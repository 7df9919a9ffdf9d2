import { formatChange } from '../../core/diff/format-change';
import { fromFailure } from '../../core/expectations/finding';
import { generatedIn } from '../../core/generated/generated-values';
import type { Engine } from '../../core/world/engine';
import { gatherEvidence, type Evidence } from '../../core/world/evidence';
import { requireEngine } from '../../core/world/expose';
import { LiveSource } from '../../edge/model/live-source';
import type { Source } from '../../edge/model/source';
import { fit, formatEvidence } from '../../report/findings-text';
import { signInOf } from '../../run/app/server-client';
import { LONGEST_TIMER_MS } from '../../run/check-spec';
import { playOnce } from '../../run/play-once';
import type { Prepared } from '../../run/prepare';
import { contextOf, type RunContext } from '../../run/run-context';
import type { Played } from '../../run/run-once';
import type { Run } from '../../run/spec';
import { print } from '../../util/json/print';
import { oneLine } from '../../util/text/one-line';
import { realNow } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import type { CommandScenario } from '../frame';
import type { BrowserProxy } from './browser-proxy';
import { textsIn, TurnFinder } from './turns';

const POLL_MS = 100;
const MAX_CHANGES = 12;

export interface Terminal {
  say(text: string): void;
  /** What the user has decided, if anything: a name to keep the conversation under, or not to keep it. */
  decision(): { name: string } | 'drop' | 'end' | undefined;
}

/** A conversation that the user has kept. `played` begins at its first turn. */
export interface Kept {
  name: string;
  turns: string[];
  /** By the real clock. */
  began: number;
  played: Played;
}

/** Makes one run in which a person at a browser takes the agent's place, until they decide what becomes of it. */
export async function converse(
  plan: Prepared,
  { providers }: CommandScenario,
  proxy: BrowserProxy,
  terminal: Terminal,
): Promise<Kept | 'drop' | 'end'> {
  const began = realNow();
  const finder = new TurnFinder<Evidence>();
  let engine: Engine | undefined;
  let answers = (): string[] => [];
  let decision: ReturnType<Terminal['decision']>;

  async function agent({ world, server, signal }: Run): Promise<void> {
    const own = (engine = requireEngine('capture', world));
    const context = contextOf(world) as RunContext;
    answers = () => context.traffic.exchanges.map(({ text }) => text.trim());
    const show = followRun(own, context, () => finder.turns.map(({ words }) => words), terminal);
    proxy.leadTo({
      url: server.url,
      signIn: signInOf(server),
      secrets: own.secrets,
      async onRequest(request, body, isOpen) {
        const texts = await textsIn(request, body);
        if (texts.length > 0) await own.settle();
        finder.hearPage({ path: `${request.url?.split('?')[0]}`, texts, isOpen }, own.evidence);
      },
    });
    terminal.say(
      `\nOpen or reload ${proxy.url} and have a conversation.\nThen type a name for it here, or "drop". Ctrl-D ends.`,
    );
    while (!decision && !signal.aborted) {
      await sleep(POLL_MS);
      await own.settle();
      show();
      decision = terminal.decision();
      if (typeof decision !== 'object' || finder.turns.length > 0) continue;
      terminal.say('The app has not asked its model yet, so there is no conversation to keep.');
      decision = undefined;
    }
    proxy.leadTo(undefined);
  }

  const spec = {
    ...plan.spec,
    agent,
    request: undefined,
    turns: undefined,
    user: undefined,
    script: undefined,
    budget: undefined,
  };
  const byHand = {
    ...plan,
    spec: { ...spec, maxCalls: Infinity },
    isDraft: false,
    timeoutMs: LONGEST_TIMER_MS,
    check: () => ({ findings: [], notes: [] }),
  };
  const played = await playOnce(byHand, 1, (_, options): Source => {
    const live = new LiveSource(providers, options);
    return {
      offline: false,
      serve: (request, outlet) => {
        if (engine) finder.hearModel(request, engine.evidence, answers());
        return live.serve(request, outlet);
      },
    };
  });
  proxy.leadTo(undefined);
  proxy.disconnect();
  const [first] = finder.turns;
  if (typeof decision === 'string') return decision;
  if (!decision || !first) {
    const cause = formatEvidence(played.record).join('\n');
    // A store could not be opened. After a crash, the app is started anew.
    if (!engine) throw new UsageError(cause);
    terminal.say(cause);
    return 'drop';
  }

  const { record, secrets, evidence: whole } = played;
  const writes = whole.writes.slice(first.before.writes.length);
  const evidence = {
    ...gatherEvidence({ ...plan.blueprint, start: first.before.end }, whole.end, writes),
    calls: whole.calls,
  };
  const turns = secrets.redact(finder.turns.map(({ words }) => words));
  const conversation = turns.map((content) => ({ role: 'user' as const, content, callsBefore: 0 }));
  const since = {
    changes: secrets.redact(evidence.changes),
    generated: [...generatedIn(evidence)],
    conversation,
    reply: undefined,
  };
  return { name: decision.name, turns, began, played: { ...played, evidence, record: { ...record, ...since } } };
}

/** Gives a function that shows what has happened since it was last called. */
function followRun(engine: Engine, { scope, traffic, secrets }: RunContext, turns: () => string[], terminal: Terminal) {
  const shown = new Set<unknown>();
  const isNew = (key: unknown) => !shown.has(key) && shown.add(key);
  const say = (lines: readonly string[]) =>
    lines.length > 0 && terminal.say(secrets.redactMessages(lines.map((line) => oneLine(line, 300))).join('\n'));
  scope.on('failure', ({ failure }) => {
    const { text, details = [] } = fromFailure(failure);
    say([`✗ ${text}`, ...details.map((line) => `  ${line}`)]);
  });
  return () => {
    const { calls, writes, shape } = engine.evidence;
    const changes = writes
      // The answer that shows a new value to be a credential comes just after its write.
      .filter((write) => (write.between?.[1] ?? 0) <= realNow() - POLL_MS && isNew(write))
      .flatMap((write) => write.changes.filter((change) => !shape.ignoresChange(change)));
    say([
      ...turns().flatMap((words, at) =>
        isNew(`turn ${at} ${words}`) ? `You said ${print(secrets.redact(words), 200)}` : [],
      ),
      ...calls.flatMap(({ number, name, args }) =>
        isNew(number) ? `  call ${name} ${print(secrets.redact(args), 200)}` : [],
      ),
      ...fit(
        secrets.redact(changes).map((change) => `  ${formatChange(change)}`),
        MAX_CHANGES,
      ),
      ...traffic.exchanges.flatMap((each) =>
        each.error !== undefined && isNew(each) ? `✗ A request to the model failed. ${each.error}` : [],
      ),
    ]);
  };
}
