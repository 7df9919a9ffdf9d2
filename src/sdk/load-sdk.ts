import { UsageError } from '../util/text/usage-error';

// npm refuses to install beside a peer that is out of range, even an optional one whose adapter is never used. So
// package.json takes any version of each SDK, and an adapter checks for what it needs.

/** A module of an SDK, or `undefined` if the SDK is not installed or is too old to have it. */
export function loadSdk<Module>(id: string): Module | undefined {
  try {
    require.resolve(id);
  } catch {
    return undefined;
  }
  // Outside the `try`, since an SDK that is there and fails to load has a better error than ours.
  return require(id) as Module;
}

export function needsSdk(place: string, name: string, version: string): UsageError {
  return new UsageError(`${place} needs version ${version} or later of the package "${name}". Install or upgrade it.`);
}
