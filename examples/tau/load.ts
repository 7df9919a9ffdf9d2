import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Database } from './airline/database';

const TRIALS = 4;

const REMEDY =
  'TAU_BENCH_DIR must name a checkout of github.com/sierra-research/tau-bench at commit 7362a17. ' +
  'docs/tau-bench.md has the commands.';

// Whatever is not named here is dropped, the recorded reward included.
const recordingSchema = z.object({
  task_id: z.int(),
  trial: z.int(),
  traj: z.array(z.looseObject({ role: z.string(), content: z.string().nullish() })).min(2),
  info: z.object({
    task: z.object({
      instruction: z.string(),
      actions: z.array(z.object({ name: z.string(), kwargs: z.record(z.string(), z.unknown()) })),
      outputs: z.array(z.string()),
    }),
  }),
});
type Recording = z.infer<typeof recordingSchema>;
export type Conversation = Recording['traj'];

export type Task = Recording['info']['task'] & {
  id: number;
  /** By trial: OpenAI chat messages, the airline's policy first. */
  conversations: Conversation[];
};

export function loadDatabase(): Database {
  const table = (name: keyof Database) =>
    read(`tau_bench/envs/airline/data/${name}.json`, z.record(z.string(), z.looseObject({})));
  // Only the outline is checked. The fields are as upstream has them at that commit.
  return {
    flights: table('flights'),
    reservations: table('reservations'),
    users: table('users'),
  } as object as Database;
}

export function loadTasks(): Task[] {
  const file = 'historical_trajectories/gpt-4o-airline.json';
  const recordings = read(file, z.array(recordingSchema).min(1)).sort(
    (one, other) => one.task_id - other.task_id || one.trial - other.trial,
  );
  return [...new Set(recordings.map(({ task_id }) => task_id))].map((id) => {
    const trials = recordings.filter(({ task_id }) => task_id === id);
    const [first] = trials;
    if (!first || trials.length !== TRIALS) {
      throw new Error(`${file} has ${trials.length} trials of task ${id}, not ${TRIALS}. ${REMEDY}`);
    }
    return { ...first.info.task, id, conversations: trials.map(({ traj }) => traj) };
  });
}

function read<Content>(file: string, schema: z.ZodType<Content>): Content {
  const folder = process.env.TAU_BENCH_DIR;
  if (!folder) throw new Error(`TAU_BENCH_DIR is not set. ${REMEDY}`);
  const path = resolve(folder, file);
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError({ issues: error.issues.slice(0, 1) }) : String(error);
    throw new Error(`Cannot use ${path}. ${reason.replace(/\s+/g, ' ')}\n${REMEDY}`, { cause: error });
  }
}
