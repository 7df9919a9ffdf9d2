import { Shape } from '../../core/diff/shape';
import { hostsOf } from '../../core/state/store';
import type { Blueprint } from '../../core/world/blueprint';
import { loadApps, worldOf } from '../../run/app/load';
import { Code } from '../../util/json/code';
import { groupBy } from '../../util/json/group-by';
import { isList, isRecord, type Json } from '../../util/json/json';
import { REDACTED } from '../../util/text/secrets';
import { realNow } from '../../util/text/real-now';
import { isChosen, isWithin, readTime } from '../../util/text/times';
import { wordsOf } from '../../util/text/words';
import type { CommandScenario } from '../frame';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { editsBetween, writeRecipe, writeTurns, type Edit } from '../write-checks/recipe';
import type { Kept } from './converse';

export const wordsOfUser = ([request, ...turns]: readonly string[]) => ({
  request,
  turns: turns.length > 0 ? turns : undefined,
});

/** Gives the scenario's `state` and its user's words, for TypeScript or for JavaScript. */
export async function optionsOf(
  { turns, played: { secrets, evidence }, began }: Kept,
  scenario: CommandScenario,
  from: Blueprint,
) {
  // A scenario's own `state` replaces that of `scenario.with`.
  const usual = await loadApps().withApp(worldOf(scenario.plan), from.seededOn, (copy) => copy.seed(undefined));
  const editsFrom = ({ start }: Blueprint) => worthStating(secrets.redact(editsBetween(start, evidence.start)), usual);
  const edits = editsFrom(from).length > 0 ? editsFrom(usual) : [];
  const drawn = { start: secrets.redact(usual.start), ids: drawnIdsIn(usual.start, usual.start, scenario) };
  const namesDrawn = wordsOf(turns).some((word) => drawn.ids.includes(word));
  return (hasTypes: boolean) => ({
    state:
      edits.length > 0 ? new Code(writeRecipe(edits, hasTypes, drawn, (value) => byTheClock(value, began))) : undefined,
    ...(namesDrawn ? { turns: new Code(writeTurns(turns, hasTypes, drawn)) } : wordsOfUser(turns)),
  });
}

/** An order that was placed a minute ago must be as fresh when the scenario runs next year, so each reading of the clock becomes code. */
export function byTheClock(value: Json, began: number): unknown {
  if (isList(value)) return value.map((item) => byTheClock(item, began));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, key === 'id' ? field : byTheClock(field, began)]),
    );
  const time = readTime(`${value}`);
  if (!time || time.form === 'date') return value;
  const isPresent = isWithin(time, [began, realNow()]);
  // Many a phone number reads as a time.
  if (!isPresent && (time.form === 'digits' || isChosen(time))) return value;
  const minutes = isPresent ? 0 : Math.round((time.ms - began) / 60_000);
  const now = minutes === 0 ? '' : `Date.now() ${minutes < 0 ? '-' : '+'} ${Math.abs(minutes)} * 60_000`;
  const digits = time.stepMs === 1 ? 'Date.now()' : 'Math.floor(Date.now() / 1000)';
  if (time.form === 'digits') return new Code(typeof value === 'number' ? digits : `String(${digits})`);
  const zoneless = `.slice(0, 19)${`${value}`.includes(' ') ? '.replace("T", " ")' : ''}`;
  return new Code(`new Date(${now}).toISOString()${time.form === 'zoned' ? '' : zoneless}`);
}

/** Leaves out what the world ignores, what was sent to services, credentials, and the times that mere browsing renews. */
function worthStating(edits: readonly Edit[], { shape: options, stores }: Blueprint): Edit[] {
  const shape = new Shape(options);
  const isSecret = (value: unknown) => JSON.stringify(value)?.includes(REDACTED);
  const isClockReading = (value: Json | undefined) =>
    [readTime(`${value as string}`)].some((time) => time && !isChosen(time));
  const counted = edits.filter(
    ({ path }) =>
      !shape.ignoresChange({ kind: 'updated', path }) &&
      !(path[1] === 'sent' && hostsOf(stores.get(`${path[0]}`)?.store)),
  );
  return [...groupBy(counted, ({ path }) => JSON.stringify(path.slice(0, 3))).values()]
    .filter((ofRow) => !ofRow.every(({ value }) => typeof value !== 'object' && isClockReading(value)))
    .flat()
    .map(({ path, value }) => ({
      path,
      value: isRecord(value) ? Object.fromEntries(Object.entries(value).filter((field) => !isSecret(field))) : value,
    }))
    .filter((edit) => !isSecret(edit));
}
