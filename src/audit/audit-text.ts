import { count } from '../text/count';
import { oneLine } from '../text/one-line';
import { verdictOf, type AuditEntry } from './record';

const MAX_SURVIVORS_SHOWN = 20;
const LABELS = { strong: 'strong     ', weak: 'WEAK       ', 'not audited': 'not audited' };

export function formatAudit(entries: readonly AuditEntry[]): string {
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
    `An idle agent passes ${entries.filter(({ idle }) => idle === 'survived').length}, and is excused in ${entries.filter(({ idle }) => idle === 'excused').length}`,
    `${mutants - survivors} of ${count(mutants, 'mutant')} caught`,
  ].join('\n');
}

function formatEntry(entry: AuditEntry): string[] {
  const { name, line, idle, idleAdvice, mutants, survivors, notAudited } = entry;
  const verdict = verdictOf(entry);
  const share = mutants > 0 ? `${mutants - survivors.length}/${mutants} caught` : '';
  const details = [
    ...(idle === 'survived' ? ['An idle agent passes it.', `  To catch it: ${idleAdvice}`] : []),
    ...survivors
      .slice(0, MAX_SURVIVORS_SHOWN)
      .flatMap(({ fault, effects }) => [
        `It passes an agent that ${fault}`,
        ...effects.map((effect) => `    ${effect}`),
      ]),
    ...(survivors.length > MAX_SURVIVORS_SHOWN ? [`… and ${survivors.length - MAX_SURVIVORS_SHOWN} more`] : []),
    ...survivors
      .slice(0, 1)
      .flatMap(({ advice }) => [
        `  To catch ${survivors.length === 1 ? 'it' : 'them'}: ${advice}`,
        `  A field that does not matter belongs in the world's "ignore".`,
      ]),
    ...(notAudited === undefined ? [] : [`${verdict === 'weak' ? 'Not audited further. ' : ''}${notAudited}`]),
  ];
  const place = verdict === 'strong' || line === undefined ? '' : `  (line ${line})`;
  return [
    `  ${LABELS[verdict]} ${share.padStart(13)}  ${oneLine(name)}${place}`,
    ...details.map((detail) => `      ${oneLine(detail, 1200)}`),
  ];
}
