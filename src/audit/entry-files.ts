import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { files } from '../json/json-file';
import type { AuditEntry } from './record';

/** The command names a folder here. Its presence makes scenarios audit themselves instead of running. */
export const AUDIT_VARIABLE = 'AGENT_SCENARIOS_AUDIT';

export function appendEntry(folder: string, entry: AuditEntry): void {
  files.appendFileSync(join(folder, `${process.pid}-${threadId}.jsonl`), `${JSON.stringify(entry)}\n`);
}

export function readEntries(folder: string): AuditEntry[] {
  return readdirSync(folder)
    .flatMap((name) => files.readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1))
    .map((line) => JSON.parse(line) as AuditEntry)
    .sort((one, other) => (one.file < other.file ? -1 : Number(one.file > other.file)));
}
