import type { RunRecord } from './record';

/** Requests repeat the tools' results, which are most of a record. Equal texts need only one place in memory. */
export function shareTexts<Run extends Pick<RunRecord, 'calls' | 'traffic'>>(run: Run): Run {
  const results = new Map(run.calls.flatMap(({ result }) => (typeof result === 'string' ? [[result, result]] : [])));
  for (const message of run.traffic.flatMap(({ sent }) => sent))
    message.text = results.get(message.text) ?? message.text;
  return run;
}
