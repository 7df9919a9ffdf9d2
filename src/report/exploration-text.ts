import type { Exploration } from './results/exploration';
import { oneLine } from '../util/text/one-line';
import { describeHarm, gapsOf, rateRows, totalsOf, verdictOn } from './exploration-words';
import { fit, indent } from './findings-text';
import { code, codeBlock, list, section, table } from './markdown';
import { alignColumns } from './summary-text';

const MAX_GAPS = 8;
const inert = (lines: readonly string[]) => lines.map((line) => oneLine(line, 400));

/** For a terminal, whose last lines are those that are read. */
export function formatExploration(exploration: Exploration): string {
  const findings = exploration.findings.map((group) => {
    const { heading, lead, evidence, others, place, paste } = describeHarm(group, exploration);
    const also = others.length > 0 ? ['', 'Also in:', ...indent(inert(others))] : [];
    const pasting = [
      '',
      `To keep it as a test, paste this beside ${oneLine(place, 400)}:`,
      '',
      ...indent(paste.split('\n')),
    ];
    return [`● ${oneLine(heading)}`, '', ...indent([...inert(lead), ...evidence, ...also, ...pasting])];
  });
  const gaps = gapsOf(exploration).map(([heading, lines]) => [heading, ...indent(fit(inert(lines), MAX_GAPS))]);
  const rates = alignColumns(rateRows(exploration, (text) => oneLine(text, 60)));
  const blocks = [...findings, ...gaps, rates, inert([...totalsOf(exploration), verdictOn(exploration)])];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
}

/** explore.md as blocks. */
export function explorationBlocks(exploration: Exploration): string[] {
  const [header, ...rows] = rateRows(exploration, (text) => code(text, 100));
  const findings = exploration.findings.map((group) => {
    const { heading, lead, evidence, others, place, paste } = describeHarm(group, exploration);
    return [
      `#### ${code(heading)}`,
      codeBlock([...lead, ...evidence].join('\n')),
      ...(others.length > 0 ? ['Also in:', list(others.map((other) => code(other)))] : []),
      `To keep it as a test, paste this beside ${code(place)}:`,
      codeBlock(paste, Infinity),
    ].join('\n\n');
  });
  return [
    `## Agent scenarios, explored\n\n**${code(verdictOn(exploration))}**\n\n${list(totalsOf(exploration).map((line) => code(line)))}`,
    ...section('Rates', [header ? table(header, rows) : '']),
    ...section('Findings', findings),
    ...gapsOf(exploration).flatMap(([heading, lines]) => section(heading, [list(lines.map((line) => code(line)))])),
  ];
}
