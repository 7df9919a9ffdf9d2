import { shellWord } from '../../util/text/shell';

export const ESM_FLAG = '--experimental-vm-modules';

/** Jest has no argument for `extensionsToTreatAsEsm`, so one command could not turn its ESM mode on without this. */
export const ESM_VARIABLE = 'AGENT_SCENARIOS_ESM';

export const ESM_EXTENSIONS = ['.ts', '.tsx', '.mts'];

export const hasEsmFlag = () => 'SourceTextModule' in process.getBuiltinModule('node:vm');
export const isEsmAskedFor = () => /^(1|true)$/i.test(process.env[ESM_VARIABLE]?.trim() ?? '');

/** What a Jest needs in its environment to load ES modules as they are, TypeScript included. */
export const esmVariables = () => ({
  NODE_OPTIONS: [process.env.NODE_OPTIONS?.replace(ESM_FLAG, '').trim(), ESM_FLAG].filter(Boolean).join(' '),
  [ESM_VARIABLE]: '1',
});

/** Only our flag is printed, since the rest of NODE_OPTIONS may be an editor's or a debugger's. */
export const inEsmMode = (jestArguments: readonly string[]) =>
  [`NODE_OPTIONS=${ESM_FLAG} ${ESM_VARIABLE}=1 npx jest`, ...jestArguments.map(shellWord)].join(' ');
