import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { files } from '../../util/json/json-file';
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { PAGE_MARK } from '../output-folder';

/** A browser makes line ends uniform before it checks a hash. */
const built = (name: string) =>
  files.readFileSync(join(PACKAGE_ROOT, 'dist/page', name), 'utf8').replace(/\r\n?/g, '\n');

const hashOf = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Without a `<`, no text can end the element or open a comment in it. */
function embed(json: string): string {
  return json.replaceAll('<', '\\u003c').replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
}

/** index.html, from the text of results.json. The browser does all the drawing, so that this costs little. */
export function formatPage(resultsJson: string): string {
  const script = built('script.js');
  const style = built('style.css');
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${PAGE_MARK}
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Agent scenarios</title>
<style>${style}</style>
</head>
<body>
<p id="waiting">This report is drawn by a script. If this line stays, save the file and open it from disk, with JavaScript on.</p>
<script type="application/json" id="results">${embed(resultsJson)}</script>
<script>${script}</script>
</body>
</html>
`;
}
