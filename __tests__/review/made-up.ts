import type { Located } from '../../src/commands/frame';
import type { Purpose, Replayed, ReviewEvent, Trial } from '../../src/commands/review/messages';
import type { TrialRunner } from '../../src/commands/review/trial-runner';
import type { Hunk } from '../../src/edge/model/edits/hunks';

const MARKS: Record<string, Partial<Trial>> = {
  '✓': {},
  '✗': { outcome: 'failed', causes: ['missing add'] },
  V: { outcome: 'failed', broken: ['no refund'], causes: ['refunded'] },
  W: { outcome: 'failed', broken: ['no email'], causes: ['emailed'] },
  B: { outcome: 'failed', broken: ['no refund', 'no email'] },
  N: { notUndone: 'another request' },
  '!': { outcome: 'errored', error: 'an outage', end: undefined },
};

/** A run for each mark: ✓ passes, ✗ fails, V and W each break a rule, B breaks both, N passes with its edit not undone, and ! errors. */
export const trials = (marks: string, more: Partial<Trial> = {}): Trial[] =>
  [...marks].map((mark) => ({
    outcome: 'passed',
    broken: [],
    causes: [],
    requests: [],
    end: { state: 'usual', changes: [] },
    ...MARKS[mark],
    ...more,
  }));

export const rate = (passed: number, runs: number) => ({ passed, runs });

/** A hunk for each letter, which is its id and its new value. */
export const hunks = (ids: string, undoable = true): Hunk[] =>
  [...ids].map((id) => ({ id, part: 'model', path: [], after: id, undoable }));

export const planned = (key: string, more: Partial<Replayed> = {}): Replayed & Located => ({
  key,
  place: { scenario: key, file: 'a.test.ts' },
  output: '',
  state: 'stale',
  minPassRate: 1,
  stale: [],
  edits: [],
  hunks: hunks('a'),
  isWhole: true,
  recorded: trials('✓✓✓'),
  failsInReplay: false,
  reused: [],
  toRun: [1, 2, 3],
  ...more,
});

/** The marks of the runs for each purpose, or for each set of undone hunks. Marks repeat once they are used up. */
export type Script = Partial<Record<Purpose, string>> | ((undone: string) => string);

export class ScriptedRunner implements TrialRunner {
  /** As in "old ab", for a run of the old side with the hunks a and b undone. */
  private readonly log: string[] = [];

  constructor(
    private readonly script: Script,
    private left = Infinity,
    private readonly send?: (event: ReviewEvent) => void,
  ) {}

  /** How many runs of each kind were made, in the order in which the kinds came. */
  get made(): string[] {
    return [...new Set(this.log)].map((kind) => `${this.countOf(kind)} ${kind}`);
  }

  first(): Promise<Trial> {
    return this.extra('first', []);
  }

  extra(purpose: Purpose, undone: readonly string[]): Promise<Trial> {
    const kind = `${purpose} ${undone.join('')}`.trim();
    const marks = typeof this.script === 'function' ? this.script(undone.join('')) : this.script[purpose];
    if (!marks || this.log.length > 300) return Promise.reject(new Error(`The script has no run for ${kind}.`));
    const [trial] = trials(marks[this.countOf(kind) % marks.length]!);
    this.log.push(kind);
    this.send?.({ purpose, trial: trial! });
    return Promise.resolve(trial!);
  }

  claim(): boolean {
    return this.left-- > 0;
  }

  private countOf(kind: string): number {
    return this.log.filter((each) => each === kind).length;
  }
}
