import { VERDICTS, type Review } from './results/review';
import { count } from '../util/text/count';
import { oneLine } from '../util/text/one-line';
import { fit, indent } from './findings-text';
import { code, codeBlock, diffBlock, list, section } from './markdown';
import {
  culpritWords,
  editsOf,
  groupAlike,
  HEADINGS,
  isGrave,
  ratesOf,
  titleOf,
  totalsOf,
  verdictOn,
  type Alike,
} from './review-words';

const MAX_GROUPS = 10;
const MAX_NAMED = 5;

const inert = (lines: readonly string[]) => lines.map((line) => oneLine(line, 400));
const restOf = (all: readonly unknown[]) =>
  all.length > MAX_GROUPS ? [`… and ${all.length - MAX_GROUPS} more, in review.json.`] : [];
const ofVerdict = (review: Review) => {
  const groups = groupAlike(review);
  return VERDICTS.map((verdict) => ({
    heading: HEADINGS[verdict],
    groups: groups.filter((each) => each.verdict === verdict),
  }));
};

/** For a terminal, whose last lines are those that are read. So the gravest come last. */
export function formatReview(review: Review): string {
  const edits = editsOf(review);
  const blocks = [
    ...edits.slice(0, MAX_GROUPS).map(({ heading, lines }) => [heading, ...indent(lines)]),
    restOf(edits),
    ...ofVerdict(review)
      .reverse()
      .flatMap(({ heading, groups }) => [
        ...groups.slice(0, MAX_GROUPS).map((group) => formatGroup(heading, group)),
        restOf(groups),
      ]),
    [...totalsOf(review), ...review.problems, verdictOn(review)],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? inert(lines).join('\n') : [])).join('\n\n');
}

function formatGroup(heading: string, group: Alike): string[] {
  const [first, ...others] = group.scenarios;
  const culprit = culpritWords(first);
  const evidence = isGrave(group) ? (first.after?.evidence ?? []) : [];
  const also = fit(others.map(titleOf), MAX_NAMED);
  return [
    `● ${heading}: ${titleOf(first)}`,
    ...indent([...fit(group.what, MAX_NAMED), ratesOf(first)]),
    ...(culprit ? ['', ...indent([culprit.lead, ...indent(culprit.lines)])] : []),
    ...(evidence.length > 0 ? ['', ...evidence] : []),
    ...(others.length > 0 ? indent([`And ${count(others.length, 'scenario')} like it:`, ...indent(also)]) : []),
  ];
}

/** review.md as blocks, the gravest first. */
export function reviewBlocks(review: Review): string[] {
  const edits = editsOf(review);
  const shownEdits = edits.slice(0, MAX_GROUPS).map(({ heading, lines }) => `${code(heading)}\n\n${diffBlock(lines)}`);
  return [
    `## Agent scenarios, reviewed\n\n**${verdictOn(review)}**\n\n${list(totalsOf(review))}`,
    ...section('Problems', [list(review.problems.map((problem) => code(problem)))]),
    ...ofVerdict(review).flatMap(({ heading, groups }) =>
      section(heading, [...groups.slice(0, MAX_GROUPS).map(groupBlock), ...restOf(groups)]),
    ),
    ...section('What differs (- recorded, + now)', [...shownEdits, ...restOf(edits)]),
  ];
}

function groupBlock(group: Alike): string {
  const [first, ...others] = group.scenarios;
  const culprit = culpritWords(first);
  const evidence = isGrave(group) ? (first.after?.evidence ?? []) : [];
  const [old = [], now = []] = [first.before?.conduct, first.after?.conduct];
  const conduct = [
    ...old.filter((line) => !now.includes(line)).map((line) => `- ${line}`),
    ...now.filter((line) => !old.includes(line)).map((line) => `+ ${line}`),
  ];
  return [
    `#### ${code(titleOf(first))}`,
    list([...fit(group.what, MAX_NAMED).map((line) => code(line)), ratesOf(first)]),
    ...(culprit ? (culprit.lines.length > 0 ? [culprit.lead, diffBlock(culprit.lines)] : [code(culprit.lead)]) : []),
    ...(evidence.length > 0 ? [codeBlock(evidence.join('\n'))] : []),
    ...(group.verdict === 'changed' ? [diffBlock(conduct)] : []),
    ...(others.length > 0
      ? [
          `And ${count(others.length, 'scenario')} like it:`,
          list(
            fit(
              others.map((each) => code(titleOf(each))),
              20,
            ),
          ),
        ]
      : []),
  ].join('\n\n');
}
