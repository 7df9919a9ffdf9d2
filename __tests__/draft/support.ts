/** What a draft declares, if it is run with nothing else in scope. */
export function declaredBy(draft: string, world: unknown = 'W', agent: unknown = 'A') {
  const scenario = jest.fn();
  new Function('scenario', 'world', 'agent', 'expect', draft)(scenario, world, agent, expect);
  expect(scenario).toHaveBeenCalledTimes(1);
  const [name, spec] = scenario.mock.calls[0];
  return { name, spec };
}
