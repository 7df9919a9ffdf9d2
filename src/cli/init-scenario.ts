import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import { entryOf, type App } from './init-app';

export const FIRST_SCENARIO = 'first-scenario';

/** The same text is valid JavaScript and strict TypeScript. */
const BODY = `
const lamps = defineWorld({
  state: {
    lamps: [
      { id: 'hall', on: true },
      { id: 'porch', on: true },
    ],
  },
  tools: (tool) => ({
    list_lamps: tool({
      readOnly: true, // on every tool that only reads: it is much faster
      run: (_, { state }) => state.lamps,
    }),
    switch_off: tool({
      parameters: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
      run: ({ id }, { state }) => {
        const lamp = state.lamps.find((each) => each.id === id);
        if (!lamp) throw new Error(\`There is no lamp \${id}\`);
        lamp.on = false;
      },
    }),
    cut_power: tool({ run: () => 'The house is dark' }),
  }),
});

scenario('switches off the lamp that was named, and no other', {
  world: lamps,
  request: 'Please switch off the porch lamp',
  // Put your own agent here: ({ request, world }) => yourAgent(request, world.tools)
  agent: openaiAgent({ model: 'any' }),
  // A stand-in for the model. Remove it to ask a real one.
  script: [
    { calls: [{ name: 'list_lamps', args: {} }] },
    { calls: [{ name: 'switch_off', args: { id: 'porch' } }] },
    { say: 'It is off.' },
  ],
  forbid: ['cut_power'],
  // Any other change fails. Have the script switch off the hall lamp, to see how.
  expect: { changes: { lamps: { updated: { porch: { on: false } } } } },
});
`;

export function firstScenario(file: string, { isModule, sdks }: App, isInBrowser = false): string {
  const usesImport = /\.(tsx?|mjs)$/.test(file) || (isModule && !file.endsWith('.cjs'));
  const head = usesImport
    ? "import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';"
    : "const { defineWorld, openaiAgent, scenario } = require('agent-scenarios');";
  const loads = sdks.map(entryOf).map((entry) => (usesImport ? `import '${entry}';` : `require('${entry}');`));
  const proof = loads.length > 0 ? ["// Only to show that the app's SDK loads in Jest.", ...loads] : [];
  // SDKs need Node's globals.
  const environment = isInBrowser ? ['/** @jest-environment agent-scenarios/environment */'] : [];
  return [...environment, head, ...proof, BODY].join('\n');
}

export function writeScenario(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`${file} could not be written: ${messageOf(error)}`);
  }
}
