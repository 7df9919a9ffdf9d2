import { join } from 'node:path';
import { files } from './json/json-file';

/** By name, since the folder may be one that the user keeps other things in. */
const IGNORED = `# Written by agent-scenarios. Reports hold whole conversations, and are made anew by each run.
/.gitignore
/results.json
/summary.md
/index.html
/explore.json
/explore.md
/review.json
/review.md
/failed-runs/
/reviewed-runs/
`;

/** Makes the output folder, and keeps what is written there out of git. A project's root and a user's own file are left alone. */
export function makeOutputFolder(folder: string): void {
  files.mkdirSync(folder, { recursive: true });
  if (['.gitignore', 'package.json'].some((name) => files.existsSync(join(folder, name)))) return;
  files.writeFileSync(join(folder, '.gitignore'), IGNORED);
}
