import { isList, isRecord } from './json';
import type { Path } from './path';

const WIDTH = 100;
// What a terminal, an editor or GitHub's runner would act on, beyond what JSON escapes.
const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\ufffe\uffff]|(?<=##)\[/gu;
const NAME = /^[a-z_$][\w$]*$/i;

/** Source code, which stands in a literal as it is. */
export class Code {
  constructor(readonly text: string) {}
}

/** A string literal. Whatever the text holds stays text. */
export const quote = (text: string) => escapeUnsafe(JSON.stringify(text));

/** The part of a RegExp literal that matches this text. */
export const literally = (text: string) => escapeUnsafe(text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'));

function escapeUnsafe(code: string): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return code.replace(UNSAFE, (char) => char.split('').map(escape).join(''));
}

/** A value as JavaScript, whole, and on one line where it fits. Fields that are `undefined` are left out. */
export function toCode(value: unknown, indent = ''): string {
  if (value instanceof Code) return value.text;
  if (typeof value === 'string') return quote(value);
  if (!isList(value) && !isRecord(value)) return String(value);
  const inner = `${indent}  `;
  const parts = isList(value)
    ? value.map((item) => toCode(item, inner))
    : Object.entries(value).flatMap(([key, field]) =>
        field === undefined ? [] : `${keyOf(key)}: ${toCode(field, inner)}`,
      );
  const [open, close] = isList(value) ? '[]' : '{}';
  const gap = isList(value) || parts.length === 0 ? '' : ' ';
  const line = `${open}${gap}${parts.join(', ')}${gap}${close}`;
  if (!line.includes('\n') && indent.length + line.length <= WIDTH) return line;
  return `${open}\n${parts.map((part) => `${inner}${part},\n`).join('')}${indent}${close}`;
}

/** An object's fields as lines at an indent of two spaces, for a caller that adds lines of its own. */
export const fieldLines = (fields: object) =>
  Object.entries(fields).flatMap(([key, field]) =>
    field === undefined ? [] : `  ${keyOf(key)}: ${toCode(field, '  ')},`,
  );

function keyOf(key: string): string {
  // Written as a plain key, `__proto__` would set the prototype.
  return key === '__proto__' ? `[${quote(key)}]` : NAME.test(key) || /^(0|[1-9]\d{0,8})$/.test(key) ? key : quote(key);
}

/** `state.orders[0].note`. A step on the way is `surely` there, for TypeScript, or only `maybe`. */
export function accessOf(root: string, path: Path, there?: 'surely' | 'maybe'): string {
  const steps = path.map((step) => (typeof step === 'string' && NAME.test(step) ? `.${step}` : `[${toCode(step)}]`));
  return steps.reduce((code, step, at) => {
    if (there === 'maybe' && at > 0) return `${code}?.${step.replace(/^\./, '')}`;
    return code + (there === 'surely' && code.endsWith(']') ? '!' : '') + step;
  }, root);
}
