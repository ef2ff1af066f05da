import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/', 'daemon/web/vendor/'] },
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['daemon/web/**', 'examples/**'], languageOptions: { globals: globals.browser } },
  // Browser tests hold functions that run in the page.
  { files: ['tests/**', '*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
