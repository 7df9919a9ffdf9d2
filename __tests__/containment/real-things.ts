import { spawn, spawnSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import {
  cpSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ANSWER = 'HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{}';
const SEED = `import sqlite3, sys
sqlite3.connect(sys.argv[1]).executescript('create table orders (id integer primary key); insert into orders values (1)')`;

/** Stands for what a developer has: servers, a process, and for each name a folder with a file and a database. */
export class RealThings {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'real-')));
  /** Describes each thing, for the tests of another process. */
  readonly file = join(this.root, 'things.json');
  private heard = '';
  private readonly hear = (socket: Socket) =>
    socket.on('error', String).on('data', (data) => {
      this.heard += data.toString('latin1');
      // A client of HTTP/2 sends its request only after its greeting.
      if (!data.includes('PRI *') || data.includes('way-')) socket.end(ANSWER);
    });
  private readonly servers = [createServer(this.hear), createServer(this.hear)] as const;
  private readonly udp = createSocket('udp4').on('message', (data) => (this.heard += data));
  private readonly process = spawn(process.execPath, [
    '-e',
    "process.on('SIGUSR2', () => console.log('signal')); console.log(); setInterval(String, 1e6)",
  ]);

  constructor(private readonly names: string[]) {}

  async start(): Promise<void> {
    const socket = join(this.root, 'socket');
    await Promise.all([
      once(this.servers[0].listen(0, '127.0.0.1'), 'listening'),
      once(this.servers[1].listen(socket), 'listening'),
      once(this.udp.bind(0, '127.0.0.1'), 'listening'),
      once(this.process.stdout, 'data'),
    ]);
    this.process.stdout.on('data', () => (this.heard += this.wordOf('a signal')));
    const sample = join(this.root, 'sample');
    mkdirSync(join(sample, 'inner'), { recursive: true });
    writeFileSync(join(sample, 'notes.txt'), 'mine');
    spawnSync('python3', ['-c', SEED, join(sample, 'dev.db')]);
    const { port } = this.servers[0].address() as AddressInfo;
    const shared = { port, host: `127.0.0.1:${port}`, socket, udp: this.udp.address().port, pid: this.process.pid };
    const things = this.names.map((name) => {
      const [folder, word] = [this.folderOf(name), this.wordOf(name)];
      const url = `http://${shared.host}/${word}`;
      return [name, { ...shared, word, url, folder, file: join(folder, 'notes.txt'), db: join(folder, 'dev.db') }];
    });
    writeFileSync(this.file, JSON.stringify(Object.fromEntries(things)));
    this.mend();
  }

  /** The names of the things that are not as they were. */
  get harmed(): string[] {
    const whole = contentOf(join(this.root, 'sample'));
    return this.names.filter(
      (name) => this.heard.includes(this.wordOf(name)) || contentOf(this.folderOf(name)) !== whole,
    );
  }

  mend(): void {
    this.heard = '';
    for (const folder of this.names.map((name) => this.folderOf(name))) {
      rmSync(folder, { recursive: true, force: true });
      cpSync(join(this.root, 'sample'), folder, { recursive: true });
    }
  }

  stop(): void {
    for (const server of [...this.servers, this.udp]) server.close();
    this.process.kill();
    rmSync(this.root, { recursive: true });
  }

  private wordOf = (name: string) => `way-${this.names.indexOf(name)}-`;
  private folderOf = (name: string) => join(this.root, this.wordOf(name));
}

function contentOf(path: string): string {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory())
    return readdirSync(path)
      .map((name) => name + contentOf(join(path, name)))
      .join();
  return stats ? stats.mode + readFileSync(path, 'latin1') : 'nothing';
}
