// How a test file and the keeper speak: each line is one value, as V8 writes it, in base64.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { deserialize, serialize } from 'node:v8';
import type { DatabaseEvent } from '../stores/postgres/proxy-thread';

export type Request = [number: number, target: 'pool' | 'app' | 'stores', app: string, method: string, args: unknown[]];
export type Reply = { kind: 'reply'; number: number; result?: unknown; error?: { message: string } } | DatabaseEvent;

/** The methods of an object in the keeper, as a test file calls them. */
export type Remote<Target> = {
  [Name in keyof Target as Target[Name] extends (...args: never[]) => unknown ? Name : never]: Target[Name] extends (
    ...args: infer Args
  ) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

export const keeperFile = (folder: string, name: 'socket' | 'pid' | 'owner' | 'log') => join(folder, `keeper.${name}`);

/** Gives the function that sends. */
export function openChannel<Sent, Heard>(socket: Socket, hear: (message: Heard) => void): (message: Sent) => void {
  createInterface(socket)
    .on('error', () => {})
    .on('line', (line) => hear(deserialize(Buffer.from(line, 'base64')) as Heard));
  return (message) => void (socket.writable && socket.write(`${serialize(message).toString('base64')}\n`));
}
