import type { Evidence } from '../../../core/world/evidence';
import { isList, isRecord, ownField } from '../../../util/json/json';
import { doubt, type Doubt } from '../../../util/text/doubt';

/** Bull and BullMQ keep a job's time in the upper bits of its score. */
const SCORE_PER_MS = 0x1000;

/** A queue counts its jobs in a key. */
export const hasAddedJob = ({ changes }: Evidence) => changes.some(({ path }) => String(path[1]).endsWith(':id'));

/** The jobs that a run has left waiting in a queue's `delayed` set, as a retry does. A schedule always has its next job there. */
export function delayedJobs({ changes, start, end }: Evidence): { path: [string, string]; dueAt: number }[] {
  const sets = changes.filter(({ path }) => String(path[1]).endsWith(':delayed')).map(({ path }) => path.slice(0, 2));
  return [...new Map(sets.map((path) => [path.join(), path.map(String)])).values()].flatMap(
    ([store = '', key = '']) => {
      const [before = [], after = []] = [start[store], end[store]].map((keys) => {
        const set = isRecord(keys) ? ownField(keys, key) : undefined;
        return isList(set) ? set.filter((entry) => isRecord(entry)) : [];
      });
      const known = new Set(before.map(({ member }) => member));
      return after.flatMap(({ member, score }) =>
        typeof member !== 'string' || known.has(member) || member.startsWith('repeat:')
          ? []
          : { path: [store, key.replace(/delayed$/, () => member)], dueAt: Number(score) / SCORE_PER_MS },
      );
    },
  );
}

/** A job whose key is not ignored is a change, which the scenario has to expect. */
export const delayedJobDoubts = (evidence: Evidence): Doubt[] =>
  delayedJobs(evidence)
    .filter(({ path }) => evidence.shape.ignoresChange({ kind: 'updated', path }))
    .slice(0, 1)
    .map(({ path: [store] }) =>
      doubt(
        'late-write',
        `The run has left a delayed job in ${store}, such as a retry, and what that does is unseen. Take the job's key out of "ignore", and expect it.`,
      ),
    );
