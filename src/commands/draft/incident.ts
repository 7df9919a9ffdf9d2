import { equalJson } from '../../util/json/equal-json';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { unwrapped } from '../../edge/model/messages/read-messages';
import type { SeenCall } from '../../edge/model/messages/read-part';
import type { Entry } from './entries';

/** An answer of the model. */
export interface Answer {
  text: string;
  calls: SeenCall[];
}

/** What a trace tells of a conversation. */
export class Incident {
  readonly turns: string[] = [];
  readonly answers: Answer[] = [];
  /** The calls that have a span of their own, in the order in which those began. */
  readonly ran: SeenCall[] = [];
  readonly notes = new Set<string>();
  readonly note = (text: string): void => {
    this.notes.add(text);
  };

  /** The user has spoken, and no answer has come since. */
  hasOpenTurn = false;

  get calls(): SeenCall[] {
    return this.answers.flatMap(({ calls }) => calls);
  }

  /** Entries of one role that follow each other are one turn, or one answer. */
  add(entries: readonly Entry[]): void {
    entries.forEach((entry, at) => {
      if (entry.role === 'tool') return this.addResult(entry);
      const last = this.answers.at(-1);
      // A message of words after one of calls is the reply to their results.
      const isReply = 'opensMessage' in entry && entry.text !== '' && Boolean(last?.calls.length);
      const goesOn = entries[at - 1]?.role === entry.role && !isReply;
      if (entry.role === 'user') this.addTurn(entry.text);
      else if (goesOn && last)
        Object.assign(last, { text: last.text + entry.text, calls: [...last.calls, ...entry.calls] });
      else this.answers.push({ text: entry.text, calls: entry.calls });
      this.hasOpenTurn = entry.role === 'user';
    });
  }

  /** A script must give each turn one answer with no call, and has no place for any before the first turn. */
  private addTurn(text: string): void {
    if (this.hasOpenTurn) {
      text = `${this.turns.pop()}\n\n${text}`;
    } else if (this.turns.length === 0 && this.calls.length === 0) {
      for (const greeting of this.answers.splice(0))
        this.note(`Said before the user spoke, and so not in the script: ${JSON.stringify(greeting.text)}`);
    } else if (this.turns.length > 0 && this.answers.at(-1)?.calls.length) {
      this.answers.push({ text: '', calls: [] });
      this.note('The user spoke before the agent had answered. An empty answer ends that turn in the script.');
    }
    this.turns.push(text);
  }

  /** Which of the calls in a request's history are known already. One for one, so that a true repeat is new. */
  knownIn(entries: readonly Entry[]): Set<SeenCall> {
    const asked = entries.flatMap((entry) => (entry.role === 'assistant' ? entry.calls : []));
    const answered = new Set(entries.map((entry) => entry.role === 'tool' && entry.id));
    const spare = this.calls;
    const known = new Set<SeenCall>();
    const pair = (fits: (call: SeenCall, own: SeenCall) => boolean) => {
      for (const call of asked.filter((each) => !known.has(each))) {
        const at = spare.findIndex((own) => own.name === call.name && fits(call, own));
        if (at === -1) continue;
        known.add(call);
        spare.splice(at, 1);
      }
    };
    pair(({ id }, own) => id !== undefined && id === own.id);
    // A call may have two ids, of which only one is that of its result.
    pair(
      ({ id, args }, own) =>
        !(id && own.id && answered.has(id)) &&
        (args === undefined || own.args === undefined || equalJson(unwrapped(args), unwrapped(own.args))),
    );
    return known;
  }

  addResult({ id, name, result }: Extract<Entry, { role: 'tool' }>): void {
    // Some models use an id again in a later answer.
    const fitting = this.calls.filter((call) => (id && call.id ? call.id === id : call.name === name));
    const call = fitting.find((each) => each.result === undefined);
    if (call) call.result = result;
    else if (fitting.length === 0)
      this.note(`A result has no call in the trace: ${JSON.stringify({ id, name, result })}`);
  }

  /** Where the answers' calls are not, one for one and in order, the tool runs that the trace itself has recorded. */
  *doubts(): Generator<string> {
    const { answers, calls, ran, turns } = this;
    // An answer with no call ends its turn, so the agent would ask for nothing after the last of those.
    const last = answers.filter((answer) => answer.calls.length === 0)[Math.max(turns.length, 1) - 1];
    const unreached = last ? answers.length - answers.indexOf(last) - 1 : 0;
    if (unreached > 0)
      yield `In doubt. The script has ${count(unreached, 'step')} after the last turn's reply. A step may be doubled, another agent's, or a call that was read as words.`;
    for (const [at, call] of calls.entries()) {
      // With no spans for tools, a result is the only record of a run.
      if (ran.length > 0 ? ran.includes(call) : call.result !== undefined) continue;
      yield `In doubt. The trace has no record that call ${at + 1}, of ${print(call.name)}, ran. Remove it if it did not, or is there twice.`;
    }
    // The calls of an answer may run in any order.
    const steps = ran.map((call) => answers.findIndex((answer) => answer.calls.includes(call)));
    const early = ran.find((_, at) => (steps[at] ?? 0) < (steps[at - 1] ?? 0));
    if (early) yield `In doubt. ${print(early.name)} ran later than the script has it.`;
  }
}
