import type { Change } from '../../core/diff/change';
import { GeneratedValues, writtenWords } from '../../core/generated/generated-values';
import { runsRealCode } from '../../core/world/blueprint';
import type { Played } from '../../run/run-once';
import { print } from '../../util/json/print';
import { memoize } from '../../util/memoize';
import { count } from '../../util/text/count';
import { realNow } from '../../util/text/real-now';
import { DAY_MS, isChosen, isWithin, readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import type { CommandScenario } from '../frame';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { findRow } from '../write-checks/identify-row';

/** The words of a run's changes that a check must leave open, and what each stands for, so that runs can be compared by that. */
export function openValues(
  { record, evidence, secrets }: Played,
  changes: readonly Change[],
  scenario: CommandScenario,
) {
  const values = new GeneratedValues(evidence);
  const sent = new Set(wordsOf(record.calls.map(({ args }) => args)));
  // Today's date, or the time at which the seed was made.
  const isRecent = (word: string) => {
    const time = runsRealCode(scenario.plan.blueprint) && !sent.has(word) && readTime(word);
    return time && isWithin(time, [realNow() - (time.form === 'date' ? 0 : DAY_MS), realNow()]);
  };
  // If such a time follows the date, the run's replay shows that.
  const isAppointed = (word: string) => {
    const time = readTime(word);
    return time && time.form !== 'date' && isChosen(time) && !values.isPresentTime(word);
  };
  // A row is chosen by fields that have not changed, and those may hold drawn ids too.
  const rows = changes.map(({ path }) => evidence.shape.valueAt(evidence.start, path.slice(0, 3)));
  const drawn = new Set(drawnIdsIn([changes, rows], evidence.start, scenario));

  const meaningOf = memoize((word: string): string => {
    if (drawn.has(word)) {
      const row = findRow(word, evidence.start, (value) => drawnIdsIn(value, evidence.start, scenario).length > 0);
      return row?.hasOthers
        ? `any id passes: it was that of ${print(secrets.redact(row.where))} in ${row.table.at(-1)}`
        : '';
    }
    const [time, [givenAt] = []] = [readTime(word), values.spans.get(word)];
    const isLead =
      time && time.form !== 'date' && givenAt !== undefined && !values.isSeed(word) && !values.isPresentTime(word);
    // A clock may count in whole seconds.
    return isLead ? describeLead(time.ms - givenAt + 1000) : '';
  });
  const generated = [...(record.generated ?? []), ...writtenWords({ changes }).filter(isRecent)];
  return { generated: [...generated.filter((word) => !isAppointed(word)), ...drawn], meaningOf };
}

function describeLead(ms: number): string {
  const minutes = Math.abs(Math.round(ms / 300_000) * 5);
  const [amount, unit] =
    minutes < 100 ? [minutes, 'minute'] : minutes < 3000 ? [minutes / 60, 'hour'] : [minutes / 1440, 'day'];
  return minutes === 0
    ? ''
    : `any time passes: it was about ${count(Math.round(amount), unit)} ${ms > 0 ? 'ahead' : 'back'}`;
}
