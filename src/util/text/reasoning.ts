const TAG = 'think|thinking|thought|reasoning|seed:think';
const OPENS = new RegExp(
  `<(?:${TAG})>|\\[THINK\\]|◁think▷|<\\|(?:channel\\|>analysis|channel>thought|begin_of_thought\\|>)`,
  'i',
);
const OPENS_A_LINE = new RegExp(`^[ \\t]*(?:${OPENS.source})`, 'im');
const CLOSES = new RegExp(
  `</(?:${TAG})>|\\[/THINK\\]|◁/think▷|<\\|channel\\|>final<\\|message\\|>|<channel\\|>|<\\|end_of_thought\\|>`,
  'i',
);

/**
 * A model's text without the reasoning that some servers leave in it. A chat template may have supplied the opening
 * tag, and a token limit may have cut off the closing one. A lone opening tag in mid-line is only being mentioned.
 */
export function withoutReasoning(text: string): string {
  const parts = text.split(CLOSES);
  if (parts.length === 1 && !OPENS_A_LINE.test(text)) return text;
  const spoken = parts.map((part, index) => {
    const opensAt = part.search(index === parts.length - 1 ? OPENS_A_LINE : OPENS);
    return opensAt !== -1 ? part.slice(0, opensAt) : index === parts.length - 1 ? part : '';
  });
  return spoken.join('').trim();
}
