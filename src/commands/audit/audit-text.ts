import { groupBy } from '../../util/json/group-by';
import { count } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { MAX_ADVICE, verdictOf, type AuditEntry, type ScenarioAudit, type Survivor } from './record';

const MAX_SURVIVORS_SHOWN = 20;
/** Advice is there to be pasted, so it is never cut. */
const MAX_LINE = MAX_ADVICE + 100;
const UNFIRED = 'but for a fault that never fired';
const LABELS = { strong: 'strong     ', weak: 'WEAK       ', 'not audited': 'not audited' };

export function formatAudit(entries: readonly AuditEntry[], skipped: number): string {
  const lines = entries.flatMap((entry, index) => [
    ...(entry.file === entries[index - 1]?.file ? [] : ['', oneLine(entry.file)]),
    ...formatEntry(entry),
  ]);
  const having = (verdict: string) => entries.filter((entry) => verdictOf(entry) === verdict).length;
  const mutants = entries.reduce((sum, entry) => sum + entry.mutants, 0);
  const survivors = entries.reduce((sum, entry) => sum + entry.survivors.length, 0);
  return [
    'Audit',
    ...lines,
    '',
    `${count(entries.length, 'scenario')}: ${having('strong')} strong, ${having('weak')} weak, ${having('not audited')} not audited`,
    ...(skipped > 0 ? [`${skipped} more skipped or filtered out, and not audited`] : []),
    `An idle agent passes ${entries.filter(({ idle }) => idle === 'survived').length}, and is excused in ${entries.filter(({ idle }) => idle === 'excused').length}`,
    `${mutants - survivors} of ${count(mutants, 'mutant')} caught`,
  ].join('\n');
}

/** What an audit has found, and what to do about it. There is nothing to say of a strong scenario. */
export function auditDetails(audit: ScenarioAudit): string[] {
  const { idle, idleAdvice, idleUnfired, survivors, notAudited } = audit;
  return [
    ...(idle === 'survived'
      ? [`An idle agent passes it${idleUnfired ? `, ${UNFIRED}` : ''}.`, `  To catch it: ${idleAdvice}`]
      : []),
    ...formatSurvivors(survivors.slice(0, MAX_SURVIVORS_SHOWN)),
    ...(survivors.length > MAX_SURVIVORS_SHOWN ? [`… and ${survivors.length - MAX_SURVIVORS_SHOWN} more`] : []),
    ...(notAudited === undefined ? [] : [`${verdictOf(audit) === 'weak' ? 'Not audited further. ' : ''}${notAudited}`]),
  ];
}

function formatEntry(entry: AuditEntry): string[] {
  const { name, line, mutants, survivors } = entry;
  const verdict = verdictOf(entry);
  const share = mutants > 0 ? `${mutants - survivors.length}/${mutants} caught` : '';
  const place = verdict === 'strong' || line === undefined ? '' : `  (line ${line})`;
  return [
    `  ${LABELS[verdict]} ${share.padStart(13)}  ${oneLine(name)}${place}`,
    ...auditDetails(entry).map((detail) => `      ${oneLine(detail, MAX_LINE)}`),
  ];
}

/** Survivors that the same advice catches are listed together, so that the advice is printed once. */
function formatSurvivors(survivors: readonly Survivor[]): string[] {
  return [...groupBy(survivors, ({ advice }) => advice)].flatMap(([advice, group]) => [
    ...group.flatMap(({ description, effects, unfired }) => [
      `It passes an agent that ${description}${unfired ? `, ${UNFIRED}` : ''}`,
      ...effects.map((effect) => `    ${effect}`),
    ]),
    `  To catch ${group.length === 1 ? 'it' : 'them'}: ${advice ?? 'assert on that difference in a body'}`,
  ]);
}
