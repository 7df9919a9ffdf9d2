import { openaiAgent, scenario } from 'agent-scenarios';
import { model, scripted } from '../model';
import { calculator, instructions } from './world';

const assistant = scenario.with({
  world: calculator,
  agent: openaiAgent({ model, instructions }),
});

const add = (a: number, b: number) => ({ calls: [{ name: 'add' as const, args: { a, b } }] });

assistant.each([
  { question: 'What is 120 + 45 + 300?', answer: 465, steps: [add(120, 45), add(165, 300)] },
  { question: 'I had 90 stamps and used 32. How many are left?', answer: 58, steps: [add(90, -32)] },
] as const)('$question', ({ question, answer, steps }) => ({
  request: question,
  expect: { calls: ['add'], reply: { number: answer } },
  script: scripted([...steps, { say: `The answer is ${answer}.` }]),
}));

// A spreadsheet holds the other questions. A live model needs none of these scripts.
const scripts = new Map([
  ['What is 17 plus 25?', scripted([add(17, 25), { say: 'The answer is 42.' }])],
  ['What is the capital of France?', scripted([{ say: 'The answer is Paris.' }])],
]);
const isScripted = [...scripts.values()].every(Boolean);

assistant
  .with({ script: isScripted ? (run) => scripts.get(run.request)?.(run) ?? [] : undefined })
  .from('questions.csv');
