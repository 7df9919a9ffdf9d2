import fc from 'fast-check';
import { GrowingBody } from '../../src/edge/model/growing-body';

const parsed = (text: string) => {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
};

test('every body reads as JSON.parse reads it, whatever came before', () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('],"tools":[', { messages: [1] }));
  const step = fc.record({ added: fc.array(value, { maxLength: 2 }), twist: fc.nat(7) });
  fc.assert(
    fc.property(value, fc.array(step, { maxLength: 8 }), (metadata, steps) => {
      const reader = new GrowingBody();
      const messages: unknown[] = [];
      for (const { added, twist } of steps) {
        messages.push(...added);
        const whole = JSON.stringify({ metadata, messages, tools: [twist === 0 ? 2 : 1] }, null, twist === 1 ? 1 : 0);
        const inserted = ['', '', ',', ',1],"messages":[2'][twist] ?? '';
        const text = whole.replace(/\],"tools":\[1\]\}$/, (tail) => inserted + tail);
        expect(reader.parse(text, 'messages')).toEqual(parsed(text));
      }
    }),
    { seed: 7, numRuns: 300 },
  );
});

test('messages that were sent before are not parsed again', () => {
  const reader = new GrowingBody();
  const read = (...messages: object[]) =>
    reader.parse(JSON.stringify({ model: 'm', messages, tools: [] }), 'messages') as any;
  const first = read({ content: 'a' });
  read({ content: 'a' }, { content: 'b' });
  const third = read({ content: 'a' }, { content: 'b' }, { content: 'c' });
  expect(third.messages[0]).toBe(first.messages[0]);
  expect(first.messages).toHaveLength(1);
});
