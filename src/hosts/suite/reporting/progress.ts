import { SuiteLog } from '../../../edge/model/limits/suite-log';
import { formatCost } from '../../../report/figures';
import { formatScenarioLine } from '../../../report/summary-text';
import type { ScenarioRecord } from '../../../run/record/record';
import { count } from '../../../util/text/count';

const TICKS_BETWEEN_TOTALS = 25;

/** What a terminal shows while the suite runs. In whole lines, because the runner's own reporter redraws whatever is on the last. */
export class Progress {
  private readonly log: SuiteLog;
  private scenarios = 0;
  private runs = 0;
  private shown = { text: '', ticksAgo: TICKS_BETWEEN_TOTALS - 5 };

  constructor(
    folder: string,
    private readonly say: (line: string) => void,
  ) {
    this.log = new SuiteLog(folder);
  }

  runEnded(): void {
    this.runs++;
  }

  scenarioEnded(scenario: ScenarioRecord): void {
    this.say(`[${++this.scenarios} done] ${formatScenarioLine(scenario)}`);
  }

  /** Now and then, the totals of a suite that asks a provider, if they have changed. */
  tick(): void {
    if (++this.shown.ticksAgo < TICKS_BETWEEN_TOTALS) return;
    const { log } = this;
    log.catchUp();
    const { spent, waiting } = log;
    if (spent.tokens + waiting + log.inFlight.size === 0) return;
    const text = [
      `${count(this.runs, 'run')} done`,
      `${count(spent.tokens, 'token')} spent`,
      ...(spent.cost > 0 ? [`cost ${formatCost(spent.cost)}`] : []),
      ...(waiting > 0 ? [`${count(waiting, 'request')} waiting for a rate limit`] : []),
    ].join(', ');
    if (text === this.shown.text) return;
    this.say(`[${text}]`);
    this.shown = { text, ticksAgo: 0 };
  }
}
