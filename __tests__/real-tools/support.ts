import '../adapters/fixtures/loopback-only';
import { play } from '../model/stage';

export const CLIENT = { apiKey: 'none', baseURL: 'http://127.0.0.1:9/v1', maxRetries: 0 };

/** Steps of a script: these calls, one after another, and then a reply. */
export const making = (...calls: [string, object?][]) => [
  ...calls.map(([name, args = {}]) => ({ calls: [{ name, args }] })),
  { say: 'Done.' },
];

/** Runs the app's agent, which is given only the request. */
export const scenarioOf =
  (world: unknown, agent: (request: string) => unknown) =>
  (spec: object, ...rest: any[]) =>
    play({ world, agent: ({ request }: any) => agent(request), expect: { changes: {} }, ...spec }, ...rest);

export const logOf = ({ runs }: Awaited<ReturnType<typeof play>>) =>
  runs[0]?.calls.map(({ name, status }) => `${name} ${status}`);

/** What the model was told of its calls. */
export const toldOf = ({ runs }: Awaited<ReturnType<typeof play>>) =>
  runs[0]?.traffic.flatMap(({ sent }) => sent.filter(({ role }) => role === 'tool').map(({ text }) => text));
