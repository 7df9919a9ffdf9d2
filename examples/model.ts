// The examples' model is scripted, unless EXAMPLE_MODEL names a live one.
const liveModel = process.env.EXAMPLE_MODEL;

export const model = liveModel || 'scripted';

/** A script whose runs take these paths in turn, or no script if the model is live. */
export function scripted<Step>(...paths: Step[][]) {
  return liveModel ? undefined : ({ number }: { number: number }) => paths[(number - 1) % paths.length]!;
}
