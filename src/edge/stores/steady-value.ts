import { createHash } from 'node:crypto';
import type { Json } from '../../util/json/json';
import { memoize } from '../../util/memoize';
import { DAY_MS } from '../../util/text/times';
import type { Column, Table } from './tables';

const FIRST_DAY = Date.UTC(2020, 0, 1);
const VALUE = String.raw`'(?:[^']|'')*'|-?\d+(?:\.\d+)?`;
/** What stands between the names, signs and values of a check: casts, brackets and quotes. */
const FILLER = new RegExp(String.raw`(${VALUE})|::[\w."]+(?: varying| precision)?|\barray\[|[()[\]"\`]`, 'gi');

/** The middle of each UUID that is filled in, so that a written check may name one. */
export const STEADY_UUID_MARK = '-5eed-4000-8000-';

export const digestOf = (text: string) => createHash('sha256').update(text).digest('hex');

/** The checks that compare a name with plain values, by that name in lower case. The database judges the rest. */
const comparisonsIn = memoize((check: string) => {
  const text = check.replace(FILLER, (_, value?: string) => value ?? ' ');
  const form = String.raw`(length\s+)?(\w+)\s*(between|in|=\s*any|[<>=]=?)\s*((?:${VALUE})(?:\s*(?:,|and)\s*(?:${VALUE}))*)`;
  return [...text.matchAll(new RegExp(`${form}|${VALUE}`, 'gi'))].map(
    ([, length, name = '', sign = '', list = '']) => ({
      name: (length ? `length ${name}` : name).toLowerCase(),
      sign: sign.toLowerCase(),
      values: (list.match(new RegExp(VALUE, 'g')) ?? []).map((value) =>
        value.startsWith("'") ? value.slice(1, -1).replaceAll("''", "'") : Number(value),
      ),
    }),
  );
});

/**
 * A value that fits a column, and is the same on every machine and day. Texts and ids differ by `rowName`, and numbers
 * and times by `offset`. Each `attempt` gives another value, as far as the type allows.
 */
export function steadyValue(table: Table, column: Column, rowName: string, offset: number, attempt: number): Json {
  const variant = offset + attempt;
  const name = column.name.toLowerCase();
  const type = (column.fillAs ?? column.type).toLowerCase();
  const [size, scale = 0] = type.match(/(?<=[(,]\s*)\d+/g)?.map(Number) ?? [];
  const all = (table.constraints ?? []).filter(({ columns, check }) => check && columns.includes(column.name));
  // A check of several columns often holds only in one case, as for a status of 'shipped', so it is the last resort.
  const own = all.filter(({ columns }) => columns.length === 1);
  const checks = (own.length > 0 || column.labels ? own : all).flatMap(({ check }) => comparisonsIn(`${check}`));
  // A domain's check calls its column VALUE.
  const on = (prefix: string) => checks.filter((each) => [prefix + name, `${prefix}value`].includes(each.name));
  function bounds(prefix: string, step: number, low: number, high: number): [number, number] {
    for (const { sign, values } of on(prefix)) {
      const [first, last] = [Number(values[0]), Number(values.at(-1))];
      if (/^[>=b]/.test(sign) && first >= low) low = first + (sign === '>' ? step : 0);
      if (/^[<=b]/.test(sign) && last <= high) high = last - (sign === '<' ? step : 0);
    }
    return [low, high];
  }
  const hex = digestOf(`${table.name} ${name} ${rowName} ${attempt}`);
  const is = (form: RegExp) => form.test(type);
  const listed = on('').find(({ sign }) => /^(in|=\s*any)/.test(sign)) ?? on('').find(({ sign }) => sign[0] === '=');
  const choices = listed?.values ?? column.labels ?? (is(/^bool/) ? [false, true] : undefined);

  if (is(/\[]$/)) return [];
  if (choices) return choices[attempt % choices.length] ?? null;
  if (is(/^uuid/)) return hex.slice(0, 8) + STEADY_UUID_MARK + hex.slice(8, 20);
  if (is(/^json/)) return variant === 0 ? {} : { variant };
  if (is(/^(bytea|blob)/)) return `\\x${hex.slice(0, 16)}`;
  if (is(/^(inet|cidr)/)) return `10.${[16, 8, 0].map((shift) => (variant >> shift) & 255).join('.')}`;
  if (is(/^macaddr/)) return hex.slice(0, 12);
  if (is(/\b(vector|halfvec)\b/)) return JSON.stringify(Array.from({ length: size ?? 1 }, () => variant + 1));
  if (is(/^bit/)) return (variant % 2 ** (size ?? 1)).toString(2).padStart(size ?? 1, '0');
  if (is(/range$/)) return is(/multi/) ? '{}' : 'empty';
  if (is(/^point/)) return `(${variant},0)`;
  if (is(/^interval/)) return `${variant + 1} days`;
  if (is(/^(date|time)/) || (is(/^text$/) && /(_at|[a-z]At)$/.test(column.name))) {
    // A later column gets a later time, as a check that an end follows a start needs.
    const days = table.columns.indexOf(column) - (variant % 10_000);
    const time = new Date(FIRST_DAY + days * DAY_MS + ((table.columns.indexOf(column) * 60 + variant) % 86_400) * 1000);
    return time.toISOString().slice(...(is(/^date$/) ? [0, 10] : is(/^time\b/) ? [11, 19] : []));
  }
  if (is(/^(\w* ?(tiny|small|medium|big ?)?int(eger|\d)?|numeric|decimal|real|double|float\d?|money|oid)\b/)) {
    const isFixed = is(/^(numeric|decimal)/) && size !== undefined;
    const digits = isFixed ? scale : is(/int|oid/) ? 0 : 2;
    const step = 10 ** -digits;
    const limit = isFixed ? 10 ** (size - scale) - step : is(/small/) ? 32_767 : 2e9;
    const [low, high] = bounds('', step, -limit, limit);
    const first = Math.max(low, Math.min(high, 1));
    const other = high - (variant % (Math.round((high - low) / step) + 1)) * step;
    return Number((first + variant <= high ? first + variant : other).toFixed(digits));
  }
  const [shortest, longest] = bounds('length ', 1, 0, size ?? Infinity);
  const text = `${name}-${rowName}${attempt > 0 ? `-${attempt}` : ''}${/e_?mail$/.test(name) ? '@example.com' : ''}`;
  return (text.length <= longest ? text : BigInt(`0x${hex}`).toString(36).slice(-longest)).padEnd(shortest, 'x');
}
