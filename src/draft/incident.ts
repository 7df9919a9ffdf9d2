import type { Entry, SeenCall } from './messages';

/** One of the model's answers. */
export interface Answer {
  text: string;
  calls: SeenCall[];
}

/** What a trace tells of a conversation. */
export class Incident {
  readonly turns: string[] = [];
  readonly answers: Answer[] = [];
  readonly notes = new Set<string>();
  readonly note = (text: string) => void this.notes.add(text);

  /** The user has spoken, and no answer has come since. */
  hasOpenTurn = false;

  get calls(): SeenCall[] {
    return this.answers.flatMap(({ calls }) => calls);
  }

  /** Entries of one role that follow each other are one turn, or one answer. */
  add(entries: readonly Entry[]): void {
    entries.forEach((entry, at) => {
      const goesOn = entries[at - 1]?.role === entry.role;
      const last = this.answers.at(-1);
      if (entry.role !== 'tool') this.hasOpenTurn = entry.role === 'user';
      if (entry.role === 'tool') this.addResult(entry);
      else if (entry.role === 'user') this.turns.push(goesOn ? `${this.turns.pop()}\n\n${entry.text}` : entry.text);
      else if (goesOn && last)
        Object.assign(last, { text: last.text + entry.text, calls: [...last.calls, ...entry.calls] });
      else this.answers.push({ text: entry.text, calls: entry.calls });
    });
  }

  addResult({ id, name, result }: Extract<Entry, { role: 'tool' }>): void {
    // Some models use an id again in a later answer.
    const fitting = this.calls.filter((call) => (id && call.id ? call.id === id : call.name === name));
    const call = fitting.find((each) => each.result === undefined);
    if (call) call.result = result;
    else if (fitting.length === 0)
      this.note(`A result has no call in the trace: ${JSON.stringify({ id, name, result })}`);
  }
}
