import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { guards, type Guard } from '../../core/world/guard';
import type { Client } from '../child/proxy-variables';
import type { Issued } from './authority';

const CHILDREN: Record<Client, string> = {
  node: 'Node child',
  'node-tls': 'Node child',
  python: 'Python child',
  program: 'program',
};

export interface SessionOptions {
  issue(host: string): Promise<Issued>;
  token?: string;
  /** What messages call the child. By default, its kind. */
  child?: string;
  /** Whether a request is to be refused without failing the run. */
  isNeedless?(method: string, url: URL): boolean;
}

/** A child's connection, and where the child takes it to lead. */
export interface Connection {
  session: Session;
  client: Client;
  /** The connection as it was accepted, below any TLS. */
  socket: Duplex;
  origin: URL;
}

/** The connections of one child, which are answered as if the code that has made this had opened them. */
export class Session {
  readonly token: string;
  /** Grows as connections open and close. */
  activity = 0;
  /** The connections on which the child is waiting for an answer. */
  readonly waiting = new Set<Duplex>();
  /** The hosts that have been sent a request. */
  readonly hosts = new Set<string>();
  onRequest?: () => void;
  private readonly open = new Set<Duplex>();
  private readonly inContext = AsyncLocalStorage.snapshot();

  constructor(
    readonly guard: Guard,
    readonly options: SessionOptions,
  ) {
    this.token = options.token ?? randomBytes(24).toString('hex');
  }

  add(socket: Duplex): void {
    this.activity++;
    this.open.add(socket);
    socket.once('close', () => {
      this.activity++;
      this.open.delete(socket);
      this.waiting.delete(socket);
    });
  }

  within<Result>(client: Client, work: () => Result): Result {
    const { guard, options } = this;
    const child = options.child ?? CHILDREN[client];
    const ofChild: Guard = { ...guard, refuse: (refusal) => guard.refuse({ ...refusal, child }) };
    return this.inContext(() => guards().run(ofChild, work));
  }

  cut(): void {
    for (const socket of this.open) socket.destroy();
  }
}
