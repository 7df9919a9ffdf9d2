import { formatChange } from '../../src/core/diff/format-change';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';

/** A world whose `act` tool runs the work that it is given. */
export function redisWorld(cache: any, options: object = {}) {
  let work = (): unknown => undefined;
  const definition: any = defineWorld({
    stores: { cache },
    tools: (tool) => ({ act: tool({ run: async () => void (await work()) }) }),
    ...options,
  });

  /** What these calls change, as a failure would show it. */
  async function changesBy(calls: (() => unknown)[], state?: unknown): Promise<string[]> {
    const world = await definition.create(state);
    for (work of calls) await world.tools.act();
    return world.changes.map(formatChange);
  }
  function acting(given: () => unknown, spec: object = {}) {
    work = given;
    return play({ world: definition, agent: ({ world }: any) => world.tools.act(), expect: { changes: {} }, ...spec });
  }
  return { definition, changesBy, acting };
}

/** A killed process that nothing has reaped yet still takes signals, so this asks whether its port answers. */
export const isListening = (url: string) =>
  new Promise<boolean>((resolve) => {
    const socket = process.getBuiltinModule('node:net').connect(Number(new URL(url).port), '127.0.0.1');
    socket.on('error', () => resolve(false)).on('connect', () => (socket.destroy(), resolve(true)));
  });
