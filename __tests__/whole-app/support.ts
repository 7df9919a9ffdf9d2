import { createOpenAI } from '@ai-sdk/openai';
import { generateText, stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';
import type { Run } from '../../src/run/spec';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { defineWorld } from '../../src/run/define-world';
import { KEY, play, provider } from '../model/stage';

/** No name under .test is ever resolved. */
export const PAY = 'https://pay.example.test';

export const payments = (options: object = {}) => serviceStore({ host: 'pay.example.test', ...options });

export const wholeApp = (options: object = {}) =>
  defineWorld({ stores: { pay: payments() }, observe: 'all', ...options });

export const post = (path: string, body: object, headers = {}) =>
  fetch(PAY + path, { method: 'POST', body: JSON.stringify(body), headers });

export const refundOf = (amount: number) => ({ method: 'POST', path: '/refunds', body: { amount } });
export const paid = (...amounts: number[]) => ({ pay: { sent: { created: amounts.map(refundOf) } } });

/** Built anew for each request, as an app's are. */
export const toolsWith = (changed: Record<string, object> = {}) => ({
  look: tool({ inputSchema: z.object({ id: z.number() }), execute: async ({ id }) => ({ id }), ...changed.look }),
  refund: tool({
    inputSchema: z.object({ amount: z.number() }),
    execute: async ({ amount }) => ({ status: (await post('/refunds', { amount })).status }),
    ...changed.refund,
  }),
});

export const settings = (changed?: Record<string, object>, more: object = {}) => ({
  model: createOpenAI({ baseURL: provider.url, apiKey: KEY }).chat('m'),
  tools: toolsWith(changed),
  stopWhen: stepCountIs(6),
  maxRetries: 0,
  ...more,
});

export const agent =
  (...given: Parameters<typeof settings>) =>
  async ({ request }: Run) =>
    (await generateText({ ...settings(...given), prompt: request })).text;

export const streaming = ({ request }: Run, ...given: Parameters<typeof settings>) =>
  streamText({ ...settings(...given), prompt: request, onError() {} });

export const look = (id = 1) => ({ name: 'look', args: { id } });
export const refund = (amount = 40) => ({ name: 'refund', args: { amount } });

/** A step for each call, or list of calls, and then a reply. */
export const steps = (...calls: (object | object[])[]) => [
  ...calls.map((some) => ({ calls: [some].flat() })),
  { say: 'Done.' },
];

export async function playApp(...[spec, ...rest]: Parameters<typeof play>) {
  const usual = { world: wholeApp(), agent: agent(), script: steps(refund()), expect: { changes: paid(40) } };
  const played = await play({ ...usual, ...spec }, ...rest);
  const [run] = played.runs;
  const codes = (played.warnings ?? []).map((each) => /\[([\w-]+)\]$/.exec(each)?.[1]);
  return { ...played, run: run!, codes, calls: run?.calls.map(({ name, status }) => `${name} ${status}`) };
}

/** The app's own code with no model, for what is about the network alone. */
export const playCode = (code: (run: Run) => unknown, spec: object = {}, mode?: Parameters<typeof play>[1]) =>
  playApp({ script: undefined, agent: code, ...spec }, mode);
