import type { Change } from '../../core/diff/change';
import { formatChange } from '../../core/diff/format-change';
import { formatPath } from '../../util/json/path';
import { print } from '../../util/json/print';
import { fit, formatEvidence } from '../../report/findings-text';
import { causesOf } from '../../report/results/causes';
import type { RunRecord } from '../../run/record/record';
import { hasFinding, isMistaken } from '../../run/record/verdict';
import type { Played } from '../../run/run-once';
import { oneLine } from '../../util/text/one-line';
import { replaceWords } from '../../util/text/words';
import type { Trial } from './messages';

const MAX_LINES = 20;
const MAX_CHANGES = 200;
const VERBS = { created: 'creates', updated: 'updates', deleted: 'deletes', reordered: 'reorders' };

export function trialOf({ record, evidence }: Played): Trial {
  const { calls, findings, traffic, reply } = record;
  const changes = record.changes.filter((change) => !evidence.shape.ignoresChange(change));
  const generated = new Set(record.generated);
  const steady = (text: string) => replaceWords(text, (word) => (generated.has(word) ? '…' : word));
  // As where a key is missing. That says nothing of what the model would do.
  const neverAsked = hasFinding(record, 'crash') && traffic.length === 0;
  const outcome = neverAsked || isMistaken(record) ? 'errored' : record.outcome;
  const why = findings.find(({ kind }) => ['provider', 'author', 'draft', 'refused'].includes(kind)) ?? findings[0];
  const conduct = [
    ...fit(
      calls.map(({ name, args }) => `${oneLine(name, 60)} ${print(args, 160)}`),
      MAX_LINES,
    ),
    ...fit(changes.map(formatChange), MAX_LINES),
    ...(reply === undefined ? [] : [`Reply: ${print(reply, 300)}`]),
  ];
  const effects = changes.slice(0, MAX_CHANGES).map((change) => ({
    kind: steady(kindOf(change, record)),
    text: steady(`${formatPath(change.path)} ${print(change.after, 1000)}`),
  }));
  return {
    outcome,
    ...(outcome === 'errored' && { error: oneLine(why?.text ?? '', 400) }),
    broken: [...new Set(record.violations.map(({ rule }) => rule))],
    causes: outcome === 'failed' ? causesOf(record, { runs: [] }).map(({ text }) => text) : [],
    ...(outcome !== 'errored' && { end: { state: record.endState, changes: effects } }),
    shown: { outcome, conduct, evidence: outcome === 'passed' ? [] : formatEvidence(record, MAX_LINES) },
    requests: traffic.map(({ source, usage, cost, error }) => ({ source, usage, cost, error })),
  };
}

/** A run that passes with a doubt cannot be judged, unless `strict` is off. */
export const doubtIn = ({ record, doubts }: Played, strict: boolean | undefined) =>
  strict && record.outcome === 'passed' ? doubts[0] : undefined;

/** Without the record's key, so that it is the same in every scenario: "refund updates status in orders". */
function kindOf({ kind, path, calls }: Change, run: RunRecord): string {
  const tool = run.calls[(calls.at(-1) ?? 0) - 1]?.name ?? 'the app';
  const [top, field] = [formatPath(path.slice(0, 1)), formatPath(path.slice(-1))];
  const what = path.length === 1 ? top : kind === 'updated' && path.length > 2 ? `${field} in ${top}` : `in ${top}`;
  return `${oneLine(tool, 60)} ${VERBS[kind]} ${what}`;
}
