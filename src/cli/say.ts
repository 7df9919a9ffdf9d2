import { redact } from '../util/text/secrets';

/** The way out for what a command prints. */
export function say(text: string, stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(`${redact(text)}\n`);
}
