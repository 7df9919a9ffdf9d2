import { fail } from './database';

/** Arithmetic with + - * / and brackets. It is parsed, since a model's text must never run as code. */
export function calculate(expression: string): string {
  if (/[^\d +\-*/().]/.test(expression)) fail('invalid characters in expression');
  const tokens = [...(expression.match(/[\d.]+|\S/g) ?? [])];
  const take = (...wanted: string[]) => (wanted.includes(tokens[0] ?? '') ? tokens.shift() : undefined);

  function sum(): number {
    let value = product();
    for (let sign; (sign = take('+', '-'));) value += sign === '+' ? product() : -product();
    return value;
  }

  function product(): number {
    let value = factor();
    for (let sign; (sign = take('*', '/'));) value = sign === '*' ? value * factor() : value / factor();
    return value;
  }

  function factor(): number {
    const sign = take('+', '-');
    if (sign) return sign === '+' ? factor() : -factor();
    if (!take('(')) return Number(tokens.shift());
    const value = sum();
    return take(')') ? value : NaN;
  }

  const value = sum();
  if (tokens.length > 0 || !Number.isFinite(value)) fail('the expression has no value');
  return value.toFixed(2).replace(/0$/, '');
}
