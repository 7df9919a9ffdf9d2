/** Comments, quoted texts and names, and what ends a statement. */
const TOKENS =
  /--.*|\/\*[^]*?\*\/|\b[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|(?<![\w$])\$([a-z_]\w*|)\$[^]*?\$\1\$|;/gi;

const CONTROLS = {
  begin: /^(begin|start\s+transaction)\b/i,
  commit: /^(commit|end)(\s+(work|transaction))?(\s+and(\s+no)?\s+chain)?$/i,
  rollback: /^(rollback|abort)(\s+(work|transaction))?(\s+and(\s+no)?\s+chain)?$/i,
  mode: /^set\s+((local|session)\s+)?transaction\s/i,
  prepare: /^prepare\s+transaction\s+'/i,
};

export interface Statement {
  /** With no comments. */
  text: string;
  /** What it does to the transaction as a whole. */
  control: keyof typeof CONTROLS | undefined;
}

export function splitStatements(sql: string): Statement[] {
  const marked = sql.replace(TOKENS, (token) => (token === ';' ? '\0' : /^(--|\/\*)/.test(token) ? ' ' : token));
  const kinds = Object.keys(CONTROLS) as (keyof typeof CONTROLS)[];
  return marked
    .split('\0')
    .map((text) => text.trim())
    .filter((text) => text !== '')
    .map((text) => ({ text, control: kinds.find((kind) => CONTROLS[kind].test(text)) }));
}

/** It sets something for the rest of its session. */
export const setsSession = (text: string) =>
  /^(set\s+(?!local\s|constraints\s)|reset\s|select\s+(pg_catalog\.)?set_config\s*\([^]*,\s*false\s*\))/i.test(text);
