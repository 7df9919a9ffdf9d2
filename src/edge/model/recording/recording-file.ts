import { createHash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import { files, readJsonFile, writeAtomically } from '../../../util/json/json-file';
import { UsageError } from '../../../util/text/usage-error';
import { escaped, SharedParts } from './shared-parts';
import type { StoredRun } from './stored-run';

const VERSION = 2;
export const RECORDINGS_FOLDER = '__recordings__';

/** A scenario's stored runs, by their numbers. */
export type Recording = Map<number, StoredRun>;

/** A name that is safe on any file system whatever the title, and different for titles that differ only in case or punctuation. */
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

/** The one form of stored runs, in a file or on a line of one. */
export function storedForm(scenario: string, recording: Recording, parts?: SharedParts) {
  const inOrder = [...recording].sort(([one], [other]) => one - other);
  const runs = inOrder.map(([number, run]) => {
    const { exchanges, ...facts } = escaped(run as unknown as Json) as unknown as StoredRun;
    for (const exchange of exchanges) parts?.store(exchange);
    return { number, ...facts, exchanges };
  });
  return { version: VERSION, scenario, runs };
}

/** Removes the shared parts that the file was the last to use. With `isWhole`, the file refers to none. */
export function writeRecording(file: string, scenario: string, recording: Recording, { isWhole = false } = {}): void {
  const parts = new SharedParts(dirname(file));
  const usedBefore = [...parts.usedBy(file)];
  const text = `${JSON.stringify(storedForm(scenario, recording, isWhole ? undefined : parts), null, 2)}\n`;
  if (files.existsSync(file) && files.readFileSync(file, 'utf8').replaceAll('\r\n', '\n') === text) return;
  writeAtomically(file, text);
  const used = parts.usedBy(file);
  for (const part of parts.unused(usedBefore.filter((name) => !used.has(name)))) files.rmSync(part, { force: true });
}

/** Thrown for a file that a later release wrote, which must not be taken for a damaged one and replaced. */
export class NewerRecording extends UsageError {}

/** Neither side can be taken, since a merge mixes the lines of both wherever they do not conflict. */
export class MergeConflict extends UsageError {}

/** No line of JSON begins like one of these. A conflict that was resolved in part may have only some left. */
const CONFLICT_MARKER = /^([<=>|])\1{6}/m;

export function readRecording(file: string) {
  let content: Json;
  try {
    content = readJsonFile(file);
  } catch (error) {
    const text = files.existsSync(file) && files.statSync(file).isFile() ? files.readFileSync(file, 'utf8') : '';
    if (!CONFLICT_MARKER.test(text)) throw error;
    for (const [, version] of text.matchAll(/^(?: {2}|\t)"version": (\d+)/gm)) refuseNewer(Number(version), file);
    throw new MergeConflict(`${file} has a merge conflict.`);
  }
  return recordingIn(content, file);
}

function refuseNewer(version: Json | undefined, file: string): void {
  if (typeof version === 'number' && version > VERSION) {
    throw new NewerRecording(
      `${file} has format version ${version}, and this release reads up to version ${VERSION}. Upgrade agent-scenarios.`,
    );
  }
}

export function recordingIn(content: Json, file: string): { scenario: Json | undefined; recording: Recording } {
  const { version, scenario, runs: stored } = isRecord(content) ? content : ({} as Record<string, Json>);
  refuseNewer(version, file);
  const damaged = (problem: string) => new UsageError(`${file} is damaged: ${problem}.`);
  if ((version !== VERSION && version !== 1) || !isList(stored)) throw damaged('it lacks "version" or "runs"');

  // Version 1 has no shared parts, and so has not escaped an app's fields that are named like a reference.
  const runs = version === 1 ? stored : (new SharedParts(dirname(file)).restore(stored) as Json[]);
  const recording: Recording = new Map();
  for (const [index, entry] of runs.entries()) {
    const { number, ...run }: JsonObject = isRecord(entry) ? entry : {};
    if (!isWhole(number, 1) || !isList(run.exchanges) || recording.has(number))
      throw damaged(`entry ${index + 1} of "runs" lacks "exchanges", or a number of its own`);
    const bad = run.exchanges.findIndex((exchange, earlier) => !isExchange(exchange, earlier));
    if (bad !== -1) throw damaged(`exchange ${bad + 1} of run ${number} is not a request with its response`);
    const varying = (run.exchanges as JsonObject[]).findIndex(
      ({ varies = [] }) => !isList(varies) || !varies.every(isPlace),
    );
    if (varying !== -1) throw damaged(`exchange ${varying + 1} of run ${number} has a bad "varies"`);
    const [field] = Object.entries(FIELDS).find(([name, fits]) => run[name] !== undefined && !fits(run[name])) ?? [];
    if (field) throw damaged(`run ${number} has a bad "${field}"`);
    recording.set(number, (version === 1 ? { fromVersion: 1, ...run } : run) as unknown as StoredRun);
  }
  return { scenario, recording };
}

function isWhole(value: Json | undefined, least: number, most = Infinity): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most;
}

const isText = (value: Json) => typeof value === 'string';
const isTextList = (value: Json) => isList(value) && value.every(isText);
const isTime = (value: Json) => isText(value) && !Number.isNaN(Date.parse(value));
const isOffset = (value: Json | undefined) => isWhole(value, -1440, 1440);
const areRows = (rows: Json) =>
  isRecord(rows) && Object.values(rows).every((row) => isRecord(row) && isTextList([row.at ?? 0, row.fields ?? 0]));

/** The optional fields of a run. */
const FIELDS: Record<string, (value: Json) => boolean> = {
  timedOutMs: (value) => isWhole(value, 1),
  outcome: (value) => value === 'passed' || value === 'failed',
  recordedAt: isTime,
  startedAt: isTime,
  loadedAt: isTime,
  utcOffset: isOffset,
  clock: (value) => {
    const { at = 0, runMs, processMs, zone, utcOffset } = isRecord(value) ? value : ({} as JsonObject);
    return isTime(at) && isWhole(runMs, 0) && isWhole(processMs, 0) && typeof zone === 'string' && isOffset(utcOffset);
  },
  seedRows: areRows,
  writtenRows: areRows,
  reads: (value) => isList(value) && value.every(isRead),
};

function isRead(read: Json): boolean {
  if (!isRecord(read) || !isRecord(read.request) || !isRecord(read.response)) return false;
  const { status, ...texts } = read.response;
  return isWhole(status, 200, 599) && isTextList(Object.values(texts));
}

function isPlace(place: Json): boolean {
  const { path, was, occurrence = 1, clock, again, daysAhead = 0 }: JsonObject = isRecord(place) ? place : {};
  const hasTexts = isTextList([was ?? 0, clock ?? again ?? 0]) && was !== '';
  return isList(path) && hasTexts && isWhole(occurrence, 1) && isWhole(daysAhead, -1000, 1000);
}

function isExchange(exchange: Json, earlier: number): boolean {
  const { api, request, response }: JsonObject = isRecord(exchange) ? exchange : {};
  if (typeof api !== 'string' || !isRecord(request) || !isRecord(response)) return false;
  const { after = 0, set = {}, extend = {}, drop = [] } = request;
  const { status = 200, json, events, text, broken, aborted } = response;
  const isExtension = (list: Json) => isRecord(list) && isWhole(list.keep, 0) && isList(list.add);
  const bodies = [json, events, text].filter((body) => body !== undefined).length;
  const hasEnding =
    (bodies === 1 || (bodies === 0 && (aborted === true || broken !== undefined))) &&
    isTextList(events === undefined ? [] : events) &&
    [text, broken].every((words) => words === undefined || isText(words));
  const hasRequest =
    isWhole(after, 0, earlier) &&
    isRecord(set) &&
    isTextList(drop) &&
    isRecord(extend) &&
    Object.values(extend).every(isExtension);
  return hasRequest && hasEnding && isWhole(status, 200, 599);
}
