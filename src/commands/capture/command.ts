import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { unguarded } from '../../core/world/guard';
import { prepare } from '../../run/prepare';
import { quote } from '../../util/json/code';
import { files } from '../../util/json/json-file';
import { LineTail } from '../../util/json/line-reader';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { isRunning } from '../../util/text/processes';
import { UsageError } from '../../util/text/usage-error';
import { readDeclaration } from '../declaration';
import { worstOf, type Located, type SuiteCommand } from '../frame';
import { withKnown, type KnownCalls } from '../history';
import { packageOfExpect, TestSource } from '../test-source';
import { describeDrafted, UNFINISHED, unpackCode, verdictOn, type Drafted } from '../write-drafts/outcome';
import { suggestIgnore } from '../write-drafts/suggest-ignore';
import { BrowserProxy } from './browser-proxy';
import { converse, type Terminal } from './converse';
import { copiedFrom, draftBeside, keep, type Keeping } from './keep';

/** In the shared folder: what the user has decided, a line of JSON for each time. */
const DECISIONS_FILE = 'decisions';

interface Planned {
  title: string;
  expectFrom: string | undefined;
  /** The names of the options to copy, if new scenarios can be modelled on this one. */
  copied: string[] | undefined;
}

type Event = { text: string } | { problem: string } | Keeping;

export const capture: SuiteCommand<Planned, { pid: number }, Event> = {
  description:
    "open the server of a test file's world in a browser, and add a scenario for each conversation that is kept",

  plan(scenario) {
    const { plan, header } = scenario;
    const fits = plan.blueprint.server && plan.spec.agent && !header.expectedToFail;
    return Promise.resolve({
      title: header.title,
      expectFrom: packageOfExpect(scenario.where.testPath),
      copied: fits ? Object.keys(copiedFrom(scenario)) : undefined,
    });
  },

  async run(scenario, { pid }, send) {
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
          await keep(
            outcome,
            { ...scenario, history: withKnown(scenario.history, known) },
            plan.blueprint,
            (keeping) => {
              if (keeping.drafted?.known) known.push(keeping.drafted.known);
              send(keeping);
            },
          );
        }
      }
    } catch (error) {
      send({ problem: messageOf(error) });
    } finally {
      proxy.close();
    }
  },

  async assemble({ scenarios, problems, sharedFolder, say, runRound }) {
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    const model = chooseModel(scenarios);
    const { file, line } = model.place;
    const decide = (decision?: ReturnType<Terminal['decision']>) =>
      appendFileSync(join(sharedFolder, DECISIONS_FILE), decision ? `${JSON.stringify(decision)}\n` : '');
    const input = createInterface({ input: process.stdin, output: process.stdout });
    let isOpen = true;
    /** Keeps what the user is typing below the news. */
    function tell(text: string): void {
      if (input.terminal) process.stdout.write('\r\u001b[K');
      say(text);
      if (input.terminal && isOpen) input.prompt(true);
    }
    input.on('SIGINT', () => input.close());
    input.on('close', () => {
      isOpen = false;
      decide('end');
    });
    input.on('line', (typed) => {
      const name = typed.trim();
      if (name === '') tell('Type a name to keep the conversation, or "drop".');
      else if (name.toLowerCase() === 'drop') decide('drop');
      else if (new TestSource(file).has(name)) tell(`${oneLine(file)} has ${print(name)} already. Type another name.`);
      else decide({ name });
    });
    decide();

    const kept: Drafted[] = [];
    let unproved: Keeping | undefined;
    function add(event: Event): void {
      if ('text' in event) return tell(event.text);
      if ('problem' in event) {
        problems.push(event.problem);
        return;
      }
      const { name, options, drafted } = event;
      unproved = drafted ? undefined : event;
      if (!drafted) return;
      const lost = addScenario(model, name, unpackCode(options));
      kept.push(lost === undefined ? drafted : { ...drafted, problem: lost, isUndecided: true });
      const asDraft = `It is in ${oneLine(file)} with expect: 'draft', so that the conversation is not lost. Mend the cause, and run: npx agent-scenarios draft --write`;
      tell(
        [
          ...describeDrafted(name, kept.at(-1) as Drafted),
          ...(lost === undefined && !drafted.code ? [asDraft] : []),
        ].join('\n'),
      );
    }
    tell(`Starting the app of ${print(model.title)}, at ${oneLine(file)}:${line}. It asks your model.`);
    await runRound('Capturing', { [model.key]: { pid: process.pid } }, add).finally(() => input.close());
    if (unproved) add({ ...unproved, drafted: UNFINISHED });

    const advice = suggestIgnore(kept.filter(({ code, places }) => code ?? places[0]).map(({ places }) => places));
    say(
      `${advice ? `\n${advice}\n` : ''}\n${count(kept.length, 'conversation')} kept.${kept.length > 0 ? ' The checks say what happened, so read them for what is right.' : ''}`,
    );
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    return worstOf(kept.map(verdictOn));
  },
};

/** The scenario whose world and agent the new ones get. */
function chooseModel(scenarios: readonly (Planned & Located)[]): Planned & Located {
  const paths = [...new Set(scenarios.map(({ place }) => place.file))];
  if (paths.length > 1)
    throw new UsageError(`capture takes one test file, and these match: ${oneLine(paths.join(', '), 500)}`);
  const source = new TestSource(paths[0] ?? '');
  const found = scenarios.findLast(({ copied, title, place }) => copied && source.declarationOf(title, place.line));
  if (found) return found;
  throw new UsageError(
    `capture needs a scenario in ${oneLine(source.path)} to take the world and the agent from. Add one with a literal title, an "agent", and a world that has a "server". Its expect may be 'draft'.`,
  );
}

/** Returns why the scenario could not be added, with its code. The file is read anew, since its author may be editing it. */
function addScenario(
  { title, place, copied = [], expectFrom }: Planned & Located,
  name: string,
  options: string,
): string | undefined {
  let code = `scenario(${quote(name)}, {\n${options}\n})`;
  try {
    const source = new TestSource(place.file);
    const call = source.declarationOf(title, place.line);
    if (!call) throw new UsageError(`${print(title)} is no longer in the file.`);
    const { callee, spreads, options: own } = readDeclaration(call);
    const spread =
      spreads.length === 1 && /^\.\.\.[\w$.]+$/.test(`${spreads[0]}`)
        ? spreads[0]?.slice(3)
        : `{ ${spreads.join(', ')} }`;
    const lines = copied.map((option) =>
      own.get(option) === option ? option : `${option}: ${own.get(option) ?? `${spread}.${option}`}`,
    );
    code = `${callee}(${quote(name)}, {\n${lines.map((each) => `  ${each},\n`).join('')}${options}\n})`;
    source.append(call, code);
    source.save(expectFrom);
    return undefined;
  } catch (error) {
    return `${messageOf(error)} Paste this:\n${code};`;
  }
}
