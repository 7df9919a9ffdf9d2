import { redactMessage } from '../util/text/secrets';

/** The way out for what a command prints. */
export function say(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${redactMessage(text)}\n`);
}
