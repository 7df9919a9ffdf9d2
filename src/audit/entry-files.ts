import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { files } from '../json/json-file';
import type { AuditEntry } from './record';

/** The command puts its order here, which makes scenarios audit themselves instead of running. */
export const AUDIT_VARIABLE = 'AGENT_SCENARIOS_AUDIT';

/** Ends each scenario's name in an audit, so that Jest can select scenarios alone, in whatever environment. */
export const AUDIT_MARK = ' <audit>';

export interface AuditOrder {
  /** Where the entries go. */
  folder: string;
  /** The user's `-t`. */
  namePattern: string | undefined;
}

export function readOrder(): AuditOrder | undefined {
  const text = process.env[AUDIT_VARIABLE];
  return text ? (JSON.parse(text) as AuditOrder) : undefined;
}

export type EntryLine = AuditEntry | 'declared';

export function appendEntry(folder: string, entry: EntryLine): void {
  files.appendFileSync(join(folder, `${process.pid}-${threadId}.jsonl`), `${JSON.stringify(entry)}\n`);
}
