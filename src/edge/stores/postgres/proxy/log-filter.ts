import { LOG_NAME } from '../sql';
import { cellsOf, messageOf, textOf, typeOf, type Message } from './wire';

/** The name of a part of the log, the statement that makes one, or its line in a plan. */
const OF_LOG = new RegExp(`^(CREATE [A-Z ]+ |Trigger )?[\\w."]*${LOG_NAME}[\\w."]*($|[(:]| ([A-Z]+|on) )`);

/** Takes the change log out of what the app lists from the catalogs, since only a superuser can hide it in there. */
export class LogFilter {
  private removed = 0;

  pass(message: Message): Message[] {
    const type = typeOf(message);
    if (type === 'D' && message.includes(LOG_NAME) && cellsOf(message).some((cell) => OF_LOG.test(cell ?? ''))) {
      this.removed++;
      return [];
    }
    const { removed } = this;
    if (removed === 0 || !'CEs'.includes(type)) return [message];
    this.removed = 0;
    const less = (count: string) => `${Number(count) - removed}`;
    return [type === 'C' ? messageOf('C', textOf(message).replace(/\d+$/, less)) : message];
  }
}
