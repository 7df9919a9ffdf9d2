import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { isList, isRecord, type Json } from '../../../util/json/json';
import { files, readJsonFile, writeAtomically } from '../../../util/json/json-file';
import { UsageError } from '../../../util/text/usage-error';
import { escaped, sharedPartsOf } from './shared-parts';
import type { StoredRun } from './tape';

const VERSION = 2;
/** With nothing in other files. Saved runs have it, so that one can be sent to someone else. */
const WHOLE_VERSION = 1;
export const RECORDINGS_FOLDER = '__recordings__';

/** By the run's number. */
export type Recording = Map<number, StoredRun>;

/** Safe on any file system whatever the title, and different for titles that differ only in case or punctuation. */
export function fileNameFor(title: string, ...qualifiers: (string | undefined)[]): string {
  const words = title
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .match(/[a-z\d]+/g) ?? ['scenario'];
  const hash = createHash('sha256')
    .update(JSON.stringify([title, ...qualifiers.filter(Boolean)]))
    .digest('hex');
  return `${words.join('-').slice(0, 60)}-${hash.slice(0, 10)}.json`;
}

export function recordingPath(testPath: string, name: string, project: string | undefined): string {
  // Projects may give one test file different models, so each has a folder of its own.
  const projectFolder = project === undefined ? '' : basename(fileNameFor(project), '.json');
  return join(dirname(testPath), RECORDINGS_FOLDER, basename(testPath), projectFolder, fileNameFor(name));
}

export function storedForm(scenario: string, recording: Recording, header?: object) {
  const runs = [...recording].sort(([one], [other]) => one - other).map(([number, run]) => ({ number, ...run }));
  return { version: WHOLE_VERSION, scenario, ...header, runs };
}

export function writeWhole(file: string, scenario: string, recording: Recording, header: object): void {
  writeIfChanged(file, storedForm(scenario, recording, header));
}

/** With no runs, it is removed. So are the shared parts that it was the last to use. */
export function writeRecording(file: string, scenario: string, recording: Recording): void {
  const parts = sharedPartsOf(file);
  const usedBefore = [...parts.usedBy(file)];
  const runs = storedForm(scenario, recording).runs.map((run) => {
    const safe = escaped(run as unknown as Json) as unknown as StoredRun;
    return { ...safe, exchanges: safe.exchanges.map((exchange) => parts.store(exchange)) };
  });
  if (runs.length > 0) writeIfChanged(file, { version: VERSION, scenario, runs });
  else files.rmSync(file, { force: true });
  const used = parts.usedBy(file);
  for (const part of parts.unused(usedBefore.filter((name) => !used.has(name)))) files.rmSync(part, { force: true });
}

function writeIfChanged(file: string, content: object): void {
  const text = `${JSON.stringify(content, null, 2)}\n`;
  if (files.existsSync(file) && files.readFileSync(file, 'utf8').replaceAll('\r\n', '\n') === text) return;
  writeAtomically(file, text);
}

/** Thrown for a file that a later release wrote, which must not be taken for a damaged one and replaced. */
export class NewerRecording extends UsageError {}

export const readRecording = (file: string) => recordingIn(readJsonFile(file), file);

export function recordingIn(content: Json, file: string): { scenario: Json | undefined; recording: Recording } {
  const { version, scenario, runs: stored } = isRecord(content) ? content : ({} as Record<string, Json>);
  if (typeof version === 'number' && version > VERSION) {
    throw new NewerRecording(
      `${file} has format version ${version}, and this release reads up to version ${VERSION}. Upgrade agent-scenarios.`,
    );
  }
  const damaged = (problem: string) => new UsageError(`${file} is damaged: ${problem}.`);
  if ((version !== VERSION && version !== WHOLE_VERSION) || !isList(stored))
    throw damaged('it lacks "version" or "runs"');

  const runs = version === VERSION ? (sharedPartsOf(file).restore(stored) as Json[]) : stored;
  const recording: Recording = new Map();
  for (const [index, run] of runs.entries()) {
    if (!isRecord(run) || !isWhole(run.number, 1) || !isList(run.exchanges) || recording.has(run.number)) {
      throw damaged(`entry ${index + 1} of "runs" lacks "exchanges", or a number of its own`);
    }
    const bad = run.exchanges.findIndex((exchange, earlier) => !isExchange(exchange, earlier));
    if (bad !== -1) throw damaged(`exchange ${bad + 1} of run ${run.number} is not a request with its response`);
    const { number, timedOutMs, failedAs, outcome, recordedAt, loadedAt, utcOffset, outdated, exchanges } = run;
    if (!isWhole(timedOutMs ?? 1, 1) || !['passed', 'failed', undefined].includes(outcome as string))
      throw damaged(`run ${number} has a bad "timedOutMs" or "outcome"`);
    const isTime = (time: Json | undefined) =>
      time === undefined || (typeof time === 'string' && !Number.isNaN(Date.parse(time)));
    if (!isTime(recordedAt) || !isTime(loadedAt) || !isWhole(utcOffset ?? 0, -1440, 1440))
      throw damaged(`run ${number} has a bad "recordedAt", "loadedAt" or "utcOffset"`);
    if (run.reads !== undefined && !(isList(run.reads) && run.reads.every(isRead)))
      throw damaged(`an entry of "reads" in run ${number} is not a request with its response`);
    recording.set(number, {
      timedOutMs,
      failedAs,
      outcome,
      recordedAt,
      loadedAt,
      utcOffset,
      ...(typeof run.seedIds === 'string' && { seedIds: run.seedIds }),
      ...(outdated === true && { outdated }),
      ...(run.reads && { reads: run.reads }),
      exchanges,
    } as unknown as StoredRun);
  }
  return { scenario, recording };
}

function isWhole(value: Json | undefined, least: number, most = Infinity): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most;
}

const isTextList = (value: Json) => isList(value) && value.every((item) => typeof item === 'string');

function isRead(read: Json): boolean {
  if (!isRecord(read) || !isRecord(read.request) || !isRecord(read.response)) return false;
  const { status, ...texts } = read.response;
  return isWhole(status, 200, 599) && isTextList(Object.values(texts));
}

function isExchange(exchange: Json, earlier: number): boolean {
  if (
    !isRecord(exchange) ||
    typeof exchange.api !== 'string' ||
    !isRecord(exchange.request) ||
    !isRecord(exchange.response)
  )
    return false;
  const { after = 0, set = {}, extend = {}, drop = [] } = exchange.request;
  const { status = 200, json, events, text, broken, aborted } = exchange.response;
  const isExtension = (list: Json) => isRecord(list) && isWhole(list.keep, 0) && isList(list.add);
  const bodies = [json, events, text].filter((body) => body !== undefined).length;
  const hasEnding =
    (bodies === 1 || (bodies === 0 && (aborted === true || broken !== undefined))) &&
    isTextList(events === undefined ? [] : events) &&
    [text, broken].every((words) => words === undefined || typeof words === 'string');
  const hasRequest =
    isWhole(after, 0, earlier) &&
    isRecord(set) &&
    isTextList(drop) &&
    isRecord(extend) &&
    Object.values(extend).every(isExtension);
  return hasRequest && hasEnding && isWhole(status, 200, 599);
}
