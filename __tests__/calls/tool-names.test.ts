import { neverOffered, withOffered } from '../../src/core/calls/offered-tools';
import type { HostedCall } from '../../src/edge/model/protocols/protocol';
import { nameOfCall, namesOfHosted } from '../../src/run/observe/tool-names';
import { ALL, FAKES, NAMED, REMOTE, toolsOf } from './events';

const fakes = (...names: string[]) => toolsOf(Object.fromEntries(names.map((name) => [name, undefined])));

describe("the world's name for a tool", () => {
  test.each<[string, string, string[], string[], string]>([
    ['is the very name, before one that is alike', 'get_order', ['get-order', 'get_order'], [], 'get_order'],
    ['may have other punctuation', 'get_order', ['verify', 'get-order'], [], 'get-order'],
    ['keeps its punctuation in place', 'getorder', ['get-order'], [], 'getorder'],
    ["may lack an MCP server's name", 'mcp__shop__refund', ['verify', 'refund'], [], 'refund'],
    ["is no MCP server's tool, if it is offered itself", 'sandbox__refund', ['refund'], ['refund'], 'sandbox__refund'],
    ['may lack a namespace', 'shop.refund', ['verify', 'refund'], [], 'refund'],
    ['is no tool of a namespace, if it is offered itself', 'shop.refund', ['refund'], ['refund'], 'shop.refund'],
    [
      'may lack a prefix that another of its tools has too',
      'shop-refund',
      ['verify', 'refund'],
      ['shop_verify'],
      'refund',
    ],
    [
      'is not one that a name only ends in',
      'transfer_to_refund',
      ['verify', 'refund'],
      ['verify'],
      'transfer_to_refund',
    ],
    [
      'is not one with a prefix, if it is offered itself',
      'shop_refund',
      ['verify', 'refund'],
      ['shop_verify', 'refund'],
      'shop_refund',
    ],
    ['is not one that a word only ends in', 'prerefund', ['verify', 'refund'], ['preverify'], 'prerefund'],
  ])('%s', (_, name, tools, others, expected) => {
    const found = nameOfCall({ name, args: '' }, fakes(...tools), [name, ...others]);
    expect([found.name, found.spokenName]).toEqual([expected, name]);
  });

  test("may be the app's own for a provider's tool", () => {
    const tools = toolsOf({ refund: undefined, bash_: REMOTE, shell: { ...REMOTE, provided: { kind: 'bash' } } });
    expect(['bash', 'edit'].map((name) => nameOfCall({ name, args: '' }, tools, []).name)).toEqual(['shell', 'edit']);
  });
});

test.each<[string, string | undefined, string[], string, boolean, string | undefined]>([
  ['that is offered', undefined, ['refund'], 'refund', true, undefined],
  ['that is not offered', undefined, ['verify', 'shop.verify'], 'refund', false, undefined],
  ['in its namespace', 'shop', ['bank.refund', 'shop.refund'], 'shop.refund', true, 'refund'],
  ['whose namespace the server leaves out', undefined, ['verify', 'shop.refund'], 'shop.refund', true, 'refund'],
  ['in a namespace, beside a namesake', 'shop', ['refund', 'shop.refund'], 'shop.refund', true, undefined],
  ['that is offered without its namespace', 'shop', ['refund'], 'refund', true, undefined],
  ["that is one of a provider's set", 'computer', ['verify', 'computer_toolset'], 'refund', true, 'computer'],
  ['that is offered with a version', undefined, ['refund_20250101'], 'refund', true, undefined],
])('a call of a tool %s', (_, namespace, offered, name, isOffered, alias) => {
  expect(nameOfCall({ name: 'refund', namespace, args: '' }, ALL.tools, offered)).toEqual({
    name,
    spokenName: name,
    isOffered,
    alias,
  });
});

test("a tool is offered under its very name, even if that is a provider's other name for one", () => {
  expect(nameOfCall({ name: 'retrieval', args: '' }, ALL.tools, ['retrieval']).isOffered).toBe(true);
});

test('a call that the provider runs has each name that the world observes it by, or else its own', () => {
  const call: HostedCall = { name: 'refund', server: 'shop', args: '' };
  const provided = { ...REMOTE, provided: { kind: 'mcp' } };
  expect(namesOfHosted(call, toolsOf({ shop: NAMED, bank: NAMED, remote: provided, mcp: {} }))).toEqual([
    'shop',
    'remote',
  ]);
  expect(namesOfHosted(call, fakes('shop'))).toEqual(['refund']);
});

describe('the tools that were offered', () => {
  const schema = { properties: { id: {} } };
  const offered = new Map([
    ['eu.shop.mail', () => schema],
    ['refund', () => schema],
  ]);

  test('are added only to a world that observes all, with and without their namespaces', () => {
    const all = withOffered(Object.assign(new Map(FAKES.tools), { observesAll: true as const }), offered);
    expect([[...all.keys()].sort(), all.observesAll]).toEqual([['eu.shop.mail', 'mail', 'refund', 'verify'], true]);
    expect(all.get('mail')?.parameters.jsonSchema()).toBe(schema);
    expect(all.get('refund')).toBe(FAKES.tools.get('refund'));
    expect(withOffered(FAKES.tools, offered)).toBe(FAKES.tools);
  });

  test('must have each tool that a check names', () => {
    const lead = 'The check names refnd, which the model was never offered, so it checked nothing.';
    expect(neverOffered('The check', 'refund', FAKES.tools)).toEqual([]);
    expect(neverOffered('The check', 'refnd', FAKES.tools)).toEqual([`${lead} Did you mean "refund"? [not-offered]`]);
    expect(neverOffered('The check', 'refnd', ALL.tools)).toEqual([`${lead} It was offered no tool. [not-offered]`]);
  });
});
