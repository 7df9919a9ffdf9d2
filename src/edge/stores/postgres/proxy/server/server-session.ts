import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Client as DriverClient } from 'pg';
import { isIdleAfter, type Client, type Session } from '../host';
import { endsBatch, MessageReader, messageOf, rowsOf, typeOf, type Message } from '../wire';

export interface Hooks {
  /** A transaction has ended. Its client hears of that once this has resolved. */
  onIdle?(): Promise<void>;
  onSend?(messages: readonly Message[]): void;
  cancel?(backend: number): void;
}

/** The driver logs in, with TLS and whatever the server asks for. From then on, its socket carries the app's own bytes. */
export async function openSession(driver: DriverClient, client: Client, hooks: Hooks): Promise<Session> {
  const parameters: [string, string][] = [];
  driver.connection.on('parameterStatus', (status: { parameterName: string; parameterValue: string }) =>
    parameters.push([status.parameterName, status.parameterValue]),
  );
  await driver.connect();
  const socket: Duplex = driver.connection.stream;
  const reader = new MessageReader();
  let [unanswered, relayed] = [0, Promise.resolve()];
  const held: Message[] = [];
  /** Our own query on this session, whose answer is not the client's. */
  let own: { answer: Message[]; end(): void } | undefined;
  let channels = Promise.resolve<string[]>([]);

  async function readChannels(): Promise<string[]> {
    const answer: Message[] = [];
    await new Promise<void>((end) => {
      own = { answer, end };
      socket.write(messageOf('Q', 'select pg_catalog.pg_listening_channels()'));
    });
    await relayed;
    return rowsOf(answer.filter((message) => typeOf(message) !== 'E')).flat(2) as string[];
  }

  function release(isIdle: boolean): void {
    const messages = held.splice(0);
    relayed = relayed.then(() => (isIdle ? hooks.onIdle?.() : undefined)).then(() => client.hear(messages));
  }
  socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
    for (const message of reader.push(chunk)) {
      const type = typeOf(message);
      if (own && type !== 'A') {
        own.answer.push(message);
        if (type !== 'Z') continue;
        own.end();
        own = undefined;
        continue;
      }
      held.push(message);
      if (type === 'Z') unanswered = Math.max(0, unanswered - 1);
      // The server now waits for the rows of a COPY.
      if (type === 'G') unanswered = 0;
      if (type === 'Z') release(isIdleAfter(message));
    }
    // A driver may act on an error, or on a statement's tag, before the batch has ended.
    if (unanswered === 0 && held.length > 0) release(false);
  });
  socket.on('close', () => {
    own?.end();
    release(false);
    void relayed.then(() => client.lost());
  });

  return {
    parameters,
    send(messages) {
      hooks.onSend?.(messages);
      unanswered += messages.filter(endsBatch).length;
      socket.write(Buffer.concat(messages));
    },
    channels: async () =>
      own ? channels : unanswered > 0 || socket.destroyed ? undefined : (channels = readChannels()),
    cancel: () => hooks.cancel?.((driver as DriverClient & { processID: number }).processID),
    async close() {
      if (socket.destroyed) return;
      // A database cannot be copied until its sessions have gone. A busy session would not go soon.
      if (unanswered > 0) socket.destroy();
      else socket.end(messageOf('X'));
      await once(socket, 'close').catch(() => {});
    },
  };
}
