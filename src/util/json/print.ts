import { commonLength } from '../text/common-length';
import { asSkimmed, spelledOut } from '../text/look-alike';
import { oneLine, PAST_CUT } from '../text/one-line';
import { isMatcher } from './asymmetric-matcher';
import { isList, isRecord } from './json';

/** A value on one line, as it would be written in a test. The work done is bounded by `width`, not by the value. */
export function print(value: unknown, width = 80): string {
  let text = '';
  for (const piece of pieces(value, width)) {
    text += piece;
    if (text.length > width) break;
  }
  return oneLine(text, width);
}

/** Two values that differ. Long texts are shown from where they part, and with escapes where they part at characters that look alike. */
export function printBoth(one: unknown, other: unknown, width = 60): [string, string] {
  if (typeof one !== 'string' || typeof other !== 'string') return [print(one, width), print(other, width)];
  const shared = commonLength(one, other);
  const [oneEnd = '', otherEnd = ''] = [one, other].map((text) =>
    asSkimmed(text.slice(Math.max(0, shared - 1), shared + 4)),
  );
  const looksAlike = one !== other && oneEnd.slice(0, 2) === otherEnd.slice(0, 2);
  const tail = (text: string) => {
    const start = shared > width - 20 ? shared - 15 : 0;
    const printed = print(`${start > 0 ? '…' : ''}${text.slice(start)}`, width);
    return looksAlike ? printed.replace(/[^…]+/g, spelledOut) : printed;
  };
  return [tail(one), tail(other)];
}

function* pieces(value: unknown, width: number): Generator<string> {
  if (typeof value === 'string') {
    yield JSON.stringify(value.slice(0, width + PAST_CUT));
  } else if (isMatcher(value)) {
    const { sample, toAsymmetricMatcher } = value as { sample?: unknown; toAsymmetricMatcher?: () => string };
    yield toAsymmetricMatcher?.call(value) ?? `${String(value)}(${print(sample, width)})`;
  } else if (isList(value)) {
    yield '[';
    for (const [index, item] of value.entries()) {
      if (index > 0) yield ', ';
      yield* pieces(item, width);
    }
    yield ']';
  } else if (isRecord(value)) {
    const fields = Object.keys(value);
    for (const [index, key] of fields.entries()) {
      yield `${index > 0 ? ', ' : '{ '}${/^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)}: `;
      yield* pieces(value[key], width);
    }
    yield fields.length > 0 ? ' }' : '{}';
  } else {
    yield typeof value === 'function' ? 'a function' : String(value);
  }
}
