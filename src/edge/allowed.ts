import { resolve } from 'node:path';
import { isHost } from './addresses';
import type { Allowed } from '../core/world/effect';
import type { OptionKind } from '../util/json/check-options';

const listOf = (fits: (item: unknown) => boolean) => (value: unknown) => Array.isArray(value) && value.every(fits);
const matching = (pattern: RegExp) => (item: unknown) => typeof item === 'string' && pattern.test(item);

export const ALLOW_HOSTS: OptionKind = ['a list of hosts, such as "api.example.com"', listOf(isHost)];

export const ALLOW_OPTIONS = {
  allowHosts: ALLOW_HOSTS,
  allowPaths: ['a list of files and folders with no "*" or "~", such as "logs"', listOf(matching(/^[^~*\0][^*\0]*$/))],
  // A path may have spaces, and a name with any would be a command line.
  allowCommands: ['a list of programs with no arguments, such as "git"', listOf(matching(/^(\S+|\S*[\\/].*)$/))],
} satisfies Record<string, OptionKind>;

export function allowedBy(options: { [Name in keyof typeof ALLOW_OPTIONS]?: readonly string[] }): Allowed {
  const { allowHosts = [], allowPaths = [], allowCommands = [] } = options;
  return { hosts: allowHosts, paths: allowPaths.map((path) => resolve(path)), commands: allowCommands };
}
