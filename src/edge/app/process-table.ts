// What the system knows of an app's processes, whatever their language. Linux has it in /proc, and the others in `ps` and `lsof`.
import { basename } from 'node:path';
import { disk } from '../../util/disk';
import { orElse } from '../../util/or-else';

const HAS_PROC = process.platform === 'linux';

// A process may end at any moment.
const textOf = (file: string) => orElse(() => disk.readFileSync(file, 'latin1'), '');
const listOf = (folder: string) => orElse(() => disk.readdirSync(folder), []);
const targetOf = (link: string) => orElse(() => disk.readlinkSync(link), '');
const allProcesses = () => listOf('/proc').filter((name) => /^\d/.test(name));

function rowsOf(program: string, args: string[]): string[][] {
  const { stdout } = process.getBuiltinModule('node:child_process').spawnSync(program, args, { encoding: 'utf8' });
  return (stdout ?? '').split('\n').flatMap((line) => (line.trim() ? [line.trim().split(/\s+/)] : []));
}

/** The living processes of a group, and those of `others` that are alive. */
export function processesOf(group: number, others: readonly number[]): number[] {
  const rows = HAS_PROC
    ? allProcesses().map((pid) => {
        const [state = 'Z', , , session] = textOf(`/proc/${pid}/stat`).split(') ').at(-1)?.split(' ') ?? [];
        return [pid, session, state];
      })
    : rowsOf('ps', ['-A', '-o', 'pid=,pgid=,state=']);
  const isOurs = ([pid, own, state]: (string | undefined)[]) =>
    /^[^ZX]/.test(state ?? '') && (Number(own) === group || others.includes(Number(pid)));
  return rows.filter(isOurs).map(([pid]) => Number(pid));
}

/** The processes that were started with this text in a variable. Only Linux tells. */
export const processesWith = (text: string) =>
  allProcesses()
    .filter((pid) => textOf(`/proc/${pid}/environ`).includes(text))
    .map(Number);

export function nameOfProcess(pid: number): string {
  const path = HAS_PROC ? targetOf(`/proc/${pid}/exe`) : rowsOf('ps', ['-o', 'comm=', '-p', `${pid}`])[0]?.join(' ');
  return basename(path ?? '');
}

/** `undefined` while a thread runs or waits for the disk. Two equal results show that no thread has run between them. */
export function activityOf(pids: readonly number[]): string | undefined {
  if (!HAS_PROC) {
    const rows = rowsOf('ps', ['-o', 'state=,time=', '-p', pids.join()]);
    return rows.some(([state = '']) => /^[RUD]/.test(state)) ? undefined : rows.join();
  }
  let activity = '';
  for (const pid of pids)
    for (const thread of listOf(`/proc/${pid}/task`)) {
      const status = textOf(`/proc/${pid}/task/${thread}/status`);
      if (/^State:\s*[RD]/m.test(status)) return undefined;
      activity += thread + status.slice(status.indexOf('voluntary_ctxt_switches'));
    }
  return activity;
}

/** Those of these processes that listen on a TCP port. */
export function listenersOn(port: number, pids: readonly number[]): number[] {
  if (!HAS_PROC) {
    const all = rowsOf('lsof', ['-nP', '-t', `-iTCP:${port}`, '-sTCP:LISTEN']).map(Number);
    return pids.filter((pid) => all.includes(pid));
  }
  const LISTENING = '0A';
  const sockets = `${textOf('/proc/net/tcp')}${textOf('/proc/net/tcp6')}`.split('\n').flatMap((line) => {
    const [, local = '', , state, , , , , , inode] = line.trim().split(/\s+/);
    return state === LISTENING && parseInt(local.slice(-4), 16) === port ? `socket:[${inode}]` : [];
  });
  const holds = (pid: number) =>
    listOf(`/proc/${pid}/fd`).some((fd) => sockets.includes(targetOf(`/proc/${pid}/fd/${fd}`)));
  return sockets.length > 0 ? pids.filter(holds) : [];
}
