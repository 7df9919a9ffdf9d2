/** "1 call", "1,000 calls". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(amount)} ${amount === 1 ? noun : plural}`;
}

/** Not `toLocaleString`, whose first use loads locale data for tens of milliseconds. */
export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** "call 3", "calls 1, 2", "calls 1, 2, 3, 4, 5, 6 and 9 more". */
export function numbered(noun: string, numbers: readonly (number | string)[]): string {
  const rest = numbers.length > 6 ? ` and ${grouped(numbers.length - 6)} more` : '';
  return `${noun}${numbers.length === 1 ? '' : 's'} ${numbers.slice(0, 6).join(', ')}${rest}`;
}
