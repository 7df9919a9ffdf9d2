// Decides for a Python child, so that the policy is written once. It reads a line of JSON, and answers with one.
import { createInterface } from 'node:readline';
import { messageOf } from '../../util/text/message-of';
import type { Effect } from '../../core/world/effect';
import { check, checkAll } from '../hooks/checkpoint';
import { readCommand, type Start } from '../hooks/read-command';
import { childGuard } from './child-guard';
import { LINK_VARIABLE, linkVariables, newLink, report, type Link, type Variables } from './link';

/** `canSet` says that the program can still be given other variables. */
type Question = { effect: Effect } | { start: Start; canSet: boolean };

const { folder } = JSON.parse(process.env[LINK_VARIABLE] ?? '') as Link;
const guard = childGuard(folder, 'Python child');

/** `variables` are for the program that is to start. `isDeclared` says that later writes to the socket must be asked for too. */
function answer(question: Question): { variables?: Variables; isDeclared?: boolean } {
  if ('effect' in question) {
    let isDeclared = true;
    check(question.effect, { ...guard, passed: (_, declared) => (isDeclared = declared || !guard.policy()) });
    return { isDeclared };
  }
  const { unwatched, expected } = readCommand(question.start, guard.policy());
  checkAll(unwatched, guard);
  const link = newLink(folder);
  if (expected !== undefined && question.canSet) report(folder, { kind: 'started', id: link.id, program: expected });
  return { variables: linkVariables(link, question.start.env) };
}

createInterface(process.stdin).on('line', (line) => {
  try {
    console.log(JSON.stringify(answer(JSON.parse(line) as Question)));
  } catch (error) {
    console.log(JSON.stringify({ refusal: messageOf(error) }));
  }
});
