import { scenario } from 'agent-scenarios';
import { loadTasks } from './load';
import { replaying } from './replay';

/** The benchmark looks for its outputs in lower case and without commas, so that "$1,286" says 1286. */
const withAnyCommas = (output: string) =>
  new RegExp([...output].map((char) => char.replace(/\W/, '\\$&')).join(',*'), 'i');

for (const { id, actions, outputs, conversations } of loadTasks()) {
  scenario(`task ${id}`, {
    ...replaying(conversations),
    expect: {
      // Read from a file, so the names and arguments are checked when the calls are made, not by the compiler.
      endsLike: actions.map(({ name, kwargs }) => ({ name, args: kwargs }) as never),
      ...(outputs.length > 0 && { said: outputs.map(withAnyCommas) }),
    },
  });
}
