const js = require('@eslint/js');
const { defineConfig } = require('eslint/config');
const globals = require('globals');
const typescript = require('typescript-eslint');

// A folder of src/ may import from the layers after its own, and from no other folder.
const LAYERS = [['cli'], ['hosts'], ['commands'], ['report'], ['sdk'], ['run'], ['edge'], ['core'], ['util']];

const importDirection = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) => {
    const above = LAYERS.slice(0, depth + 1)
      .flat()
      .filter((other) => other !== folder);
    // jest-each only words the titles of a table's rows, and needs no runner.
    const outside = folder === 'hosts' ? '' : '|^(@jest|jest(?!-each$)|expect)\\b';
    const regex = `^(\\.\\.\\u002F)+(${[...above, 'index'].join('|')})(?![\\w-])${outside}`;
    const message = `src/${folder} may import only from the layers below it. See docs/contributing.md.`;
    return {
      files: [`src/${folder}/**`],
      rules: {
        'no-restricted-imports': ['error', { patterns: [{ regex, message }] }],
        'no-restricted-syntax': [
          'error',
          { selector: `CallExpression[callee.name="require"] > Literal[value=/${regex}/]`, message },
        ],
      },
    };
  }),
);

module.exports = defineConfig(
  { ignores: ['dist', 'coverage', '.stryker-tmp', '**/agent-scenarios-report'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.jest } },
    rules: {
      // Slow libraries are loaded on first use, and Jest's CommonJS sandbox has no import().
      '@typescript-eslint/no-require-imports': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    languageOptions: { parserOptions: { project: './tsconfig.build.json' } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/no-unsafe-assignment': 'error',
      '@typescript-eslint/no-unsafe-return': 'error',
    },
  },
  { files: ['__tests__/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  importDirection,
);
