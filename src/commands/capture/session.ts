import { join } from 'node:path';
import { unguarded } from '../../core/world/guard';
import { prepare } from '../../run/prepare';
import { files } from '../../util/json/json-file';
import { LineTail } from '../../util/json/line-reader';
import { count } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { isRunning } from '../../util/text/processes';
import type { CommandScenario } from '../frame';
import { withKnown, type KnownCalls } from '../history';
import { BrowserProxy } from './browser-proxy';
import { converse, type Terminal } from './converse';
import { draftBeside, keep, type Keeping } from './keep';

/** In the shared folder: what the user has decided, a line of JSON for each time. */
export const DECISIONS_FILE = 'decisions';

export type Event = { text: string } | { problem: string } | Keeping;

/** The worker's part: one conversation after another, until the user ends. `pid` is the command's. */
export async function runSession(
  scenario: CommandScenario,
  { pid }: { pid: number },
  send: (event: Event) => void,
): Promise<void> {
  const file = join(scenario.sharedFolder, DECISIONS_FILE);
  const [tail, waiting] = [
    new LineTail<ReturnType<Terminal['decision']>>(file),
    [] as ReturnType<Terminal['decision']>[],
  ];
  const terminal: Terminal = {
    // The journal is no file of the run's.
    say: (text) => unguarded(() => send({ text })),
    decision() {
      if (!isRunning(pid) || !files.existsSync(file)) return 'end';
      waiting.push(...tail.readNew());
      return waiting.shift();
    },
  };
  const known: KnownCalls[] = [];
  const proxy = await BrowserProxy.start();
  try {
    for (;;) {
      const plan = await prepare(draftBeside(scenario, {}));
      const outcome = await converse(plan, scenario, proxy, terminal);
      if (outcome === 'end') return;
      if (outcome === 'drop') terminal.say('Dropped.');
      else {
        terminal.say(
          `Playing it ${count(scenario.header.plannedRuns, 'time')} through the file's agent, and auditing its checks.`,
        );
        await keep(outcome, { ...scenario, history: withKnown(scenario.history, known) }, plan.blueprint, (keeping) => {
          if (keeping.drafted?.known) known.push(keeping.drafted.known);
          send(keeping);
        });
      }
    }
  } catch (error) {
    send({ problem: messageOf(error) });
  } finally {
    proxy.close();
  }
}
