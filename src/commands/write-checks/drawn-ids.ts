// A server's `setup`, or a seed with gen_random_uuid(), gives other ids at each start, which no written scenario may name.
import { resolve, sep } from 'node:path';
import { wordsAtStart } from '../../core/generated/generated-values';
import { STEADY_UUID_MARK } from '../../edge/stores/steady-value';
import type { JsonObject } from '../../util/json/json';
import { files } from '../../util/json/json-file';
import { listFiles } from '../../util/list-files';
import { memoize } from '../../util/memoize';
import { orElse } from '../../util/or-else';
import { readTime } from '../../util/text/times';
import { mayBeDrawn, wordsOf } from '../../util/text/words';
import type { CommandScenario } from '../frame';

const NOT_SOURCE = /^(\..*|node_modules|venv|site-packages|dist|build|coverage|__recordings__)$/;
const SOURCE = /\.(sql|[cm]?[jt]sx?|py|json|ya?ml|csv)$/;

/** Shorter than what a recording takes for drawn, since a wrong guess costs only a `where` here. */
const looksRandom = (word: string) =>
  mayBeDrawn(word) ||
  (word.length >= 6 && !readTime(word) && /\d[a-z]+\d|[a-z]\d+[a-z]|(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{8}/i.test(word));

const idsInProject = memoize((output: string) => {
  const paths = listFiles('.', NOT_SOURCE).filter(
    (path) => SOURCE.test(path) && !resolve(path).startsWith(output + sep),
  );
  const wordsInFile = (path: string) => orElse(() => files.readFileSync(path, 'latin1'), '').match(/[\w-]{6,}/g) ?? [];
  return new Set(paths.flatMap(wordsInFile).map((word) => word.toLowerCase()));
});

/** The ids of the stores' starting data that a value names, and that none of the project's files gives. */
export function drawnIdsIn(
  value: unknown,
  start: JsonObject,
  { plan, where }: Pick<CommandScenario, 'plan' | 'where'>,
) {
  const ids = plan.blueprint.stores.size > 0 ? [...new Set(wordsOf(value))].filter(looksRandom) : [];
  // The `state` of a captured scenario is in no file yet.
  const isGiven = (id: string) =>
    id.includes(STEADY_UUID_MARK) ||
    (typeof plan.spec.state === 'function' && `${plan.spec.state}`.includes(id)) ||
    idsInProject(where.output).has(id.toLowerCase());
  return ids.filter((id) => wordsAtStart(start).has(id) && !isGiven(id));
}
