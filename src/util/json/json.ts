export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

// Inside Jest's sandbox each lookup of a global crosses into native code, so hot paths keep their own references.
const { getPrototypeOf, hasOwn, defineProperty } = Object;
const objectPrototype = Object.prototype;

export const isList = Array.isArray as {
  (value: Json | undefined): value is readonly Json[];
  (value: unknown): value is readonly unknown[];
};

/** True of an object literal from any realm, and false of arrays and class instances. */
export function isRecord(value: Json | undefined): value is JsonObject;
export function isRecord(value: unknown): value is Record<string, unknown>;
export function isRecord(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = getPrototypeOf(value);
  if (prototype === objectPrototype || prototype === null) return true;
  return getPrototypeOf(prototype) === null && hasOwn(prototype as object, 'isPrototypeOf');
}

/** Reads a field without falling through to `constructor`, `__proto__` and their like. */
export function ownField<T>(record: { readonly [key: string]: T }, key: string): T | undefined {
  return hasOwn(record, key) ? record[key] : undefined;
}

/** Writes a field, where plain assignment of `__proto__` would replace the prototype. */
export function setField<T>(record: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__') defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
  else record[key] = value;
}
