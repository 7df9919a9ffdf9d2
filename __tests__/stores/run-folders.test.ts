import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeRunFolder, removeFolder } from '../../src/edge/stores/folder/run-folders';
import { defineWorld } from '../../src/index';
import { sleep } from '../../src/util/text/real-timers';
import { play } from '../model/stage';

test("a run is not blamed for the removal of a killed process's folder", async () => {
  const machine = createHash('sha1').update(hostname()).digest('hex').slice(0, 8);
  const left = join(tmpdir(), `agent-scenarios-7fffffff${machine}${process.pid.toString(16).padStart(16, '0')}`);
  mkdirSync(left);
  await sleep(50);
  async function agent() {
    await removeFolder(makeRunFolder());
    for (let looks = 0; looks < 100 && existsSync(left); looks++) await sleep(20);
  }
  const { text } = await play({ world: defineWorld({ observe: 'all' }), agent, idleOk: true, expect: { changes: {} } });
  expect([text, existsSync(left)]).toEqual(['', false]);
});
