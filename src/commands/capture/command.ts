import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { UsageError } from '../../util/text/usage-error';
import { worstOf, type SuiteCommand } from '../frame';
import { packageOfExpect, TestSource } from '../test-source';
import { describeDrafted, UNFINISHED, unpackCode, verdictOn, type Drafted } from '../write-drafts/outcome';
import { suggestIgnore } from '../write-drafts/suggest-ignore';
import type { Terminal } from './converse';
import { addScenario, chooseTemplate, type Planned } from './add-scenario';
import { copiedFrom, type Keeping } from './keep';
import { DECISIONS_FILE, runSession, type Event } from './session';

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

  run: runSession,

  async assemble({ scenarios, problems, sharedFolder, say, runRound }) {
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    const template = chooseTemplate(scenarios);
    const { file, line } = template.place;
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
      const lost = addScenario(template, name, unpackCode(options));
      kept.push(lost === undefined ? drafted : { ...drafted, problem: lost, isUndecided: true });
      const asDraft = `It is in ${oneLine(file)} with expect: 'draft', so that the conversation is not lost. Mend the cause, and run: npx agent-scenarios draft --write`;
      tell(
        [
          ...describeDrafted(name, kept.at(-1) as Drafted),
          ...(lost === undefined && !drafted.code ? [asDraft] : []),
        ].join('\n'),
      );
    }
    tell(`Starting the app of ${print(template.title)}, at ${oneLine(file)}:${line}. It asks your model.`);
    await runRound('Capturing', { [template.key]: { pid: process.pid } }, add).finally(() => input.close());
    if (unproved) add({ ...unproved, drafted: UNFINISHED });

    const advice = suggestIgnore(kept.filter(({ code, places }) => code ?? places[0]).map(({ places }) => places));
    say(
      `${advice ? `\n${advice}\n` : ''}\n${count(kept.length, 'conversation')} kept.${kept.length > 0 ? ' The checks say what happened, so read them for what is right.' : ''}`,
    );
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    return worstOf(kept.map(verdictOn));
  },
};
