/* eslint-disable @typescript-eslint/ban-ts-comment -- a user has only some of the drivers, and no error must come of the others' types */
import { UsageError } from '../../util/text/usage-error';

/** @ts-ignore: the driver is optional */
export type Pool = import('pg').Pool;
/** @ts-ignore: the driver is optional */
export type Database = import('better-sqlite3').Database;

export const PGLITE = '@electric-sql/pglite';

export function isInstalled(name: string): boolean {
  try {
    return require.resolve(name) !== '';
  } catch {
    return false;
  }
}

export function requireInstalled(place: string, name: string): void {
  if (!isInstalled(name))
    throw new UsageError(`${place} needs the package "${name}", so install it with: npm install --save-dev ${name}`);
}

/** The driver itself, where a test has mocked it in order to hand the app a store's client. */
export function loadDriver<Driver>(place: string, name: string): Driver {
  requireInstalled(place, name);
  const { requireActual = require } = typeof jest === 'undefined' ? {} : jest;
  return requireActual(name) as Driver;
}
