import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function findUp(names: string[], folder = process.cwd()): string | undefined {
  const found = names.map((name) => join(folder, name)).find((file) => existsSync(file));
  return found ?? (dirname(folder) === folder ? undefined : findUp(names, dirname(folder)));
}
