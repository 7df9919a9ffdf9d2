// What code may try to do outside its process. Effects are JSON, since a child reports them to its run.

export interface NetworkEffect {
  kind: 'network';
  /** The protocol is `tcp:`, `udp:` or `unix:` for a new connection, and for bytes that begin no HTTP request. */
  url: string;
  /** Where the socket leads, unless that is a proxy. A request's own word for its host need not be where it goes. */
  destination?: string;
  /** The connection is only being opened, and carries nothing yet. */
  isConnecting?: boolean;
  method?: string;
  /** The request's line and headers, where it was seen only at its socket, and so by no model protocol. */
  head?: string;
  isPostgres?: boolean;
}

export interface FileEffect {
  kind: 'file';
  /** Absolute, with its links not yet followed. */
  path: string;
  /** Deleting and moving act on a link itself, and the others on what it leads to. */
  action: 'write to' | 'append to' | 'create' | 'make the folder' | 'delete' | 'move';
  isSqlite?: boolean;
}

/** The use of a program that cannot be watched. */
export interface CommandEffect {
  kind: 'command';
  action: 'start' | 'send a message to' | 'send a signal to';
  /** Any of these in `allowCommands` declares the program. Messages give the first. */
  names: string[];
  /** The program's working directory and the absolute paths among its arguments, unless it is given a URL. */
  places: string[];
  /** Where the program was found. */
  path?: string;
  /** Why the program cannot be watched, as a sentence. */
  obstacle?: string;
}

export type Effect = NetworkEffect | FileEffect | CommandEffect;

/** Why nothing may be written to what is declared: this package made the run up, the run has broken a rule, or a timer is run before its time. */
export type ReadOnlyReason = 'invented' | 'broken' | 'early';

/** What a run may do. A child gets it as JSON. */
export interface Policy {
  /** `allowHosts`, `allowPaths` and `allowCommands`. The paths are absolute. */
  hosts: readonly string[];
  paths: readonly string[];
  commands: readonly string[];
  /** The folders of the run's own copies of its stores. */
  folders: readonly string[];
  /** The addresses of the test file's servers and stores. */
  servers: readonly string[];
  /** When the run began, by the system's clock, and the temporary folder that it began with. */
  since: number;
  temp: string;
  readOnly?: ReadOnlyReason;
  /** For a child, unless the run's thread is blocked until that child ends. */
  relay?: RelayAddress;
  /** For a child of a run that is played under another clock. */
  clockShiftMs?: number;
  /** For the processes of a world's `server`. */
  app?: 'starting' | 'started';
}

/** Where a child sends its connections, so that its run can answer them. */
export interface RelayAddress {
  /** Absent for the moment that it takes to listen. */
  port?: number;
  token: string;
  /** The addresses of stores, and of other servers of this package's, which a child reaches by itself. */
  direct: readonly string[];
  /** In PEM, what signs for the hosts that the relay stands in for, once that has been made. */
  authority?: string;
}

/** What a world declares to be real and unseen. */
export type Allowed = Pick<Policy, 'hosts' | 'paths' | 'commands'>;

export interface Refusal {
  effect: Effect;
  reason: 'undeclared' | ReadOnlyReason;
  /** Such as "Node child", where the effect was not tried by the test's own thread. */
  child?: string;
  /** The child's line that tried. */
  place?: string;
  /** The child had no relay, so neither the model nor a service could answer it. */
  isUnrelayed?: boolean;
}

/** The `child` of a refusal in a world's `server`, which messages call the app. */
export const APP = 'app';

/** A child that should have been watched, and never said that it was. */
export interface SilentChild {
  program: string;
}
