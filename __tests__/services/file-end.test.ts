import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { ownFile } from '../stores/own-file';

const file = ownFile();

test('after its file has ended, a stream falls silent, and a client that comes back is refused', async () => {
  const real = createServer((_, response) => response.end()).unref();
  await once(real.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(real.address() as AddressInfo).port}`;
  const cancel = jest.fn();
  await serviceStore({ host, answer: () => new Response(new ReadableStream({ cancel })) }).seed();
  const reader = (await fetch(`http://${host}/events`)).body!.getReader();

  await file.end();
  expect(await Promise.race([reader.read(), sleep(50, 'silent')])).toBe('silent');
  expect(cancel).toHaveBeenCalled();
  await expect(fetch(`http://${host}/events`)).rejects.toThrow('was used outside a run');
  real.close();
});
